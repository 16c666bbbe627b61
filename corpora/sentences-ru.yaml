description: Sentences read aloud in Russian, from a few words to a paragraph.
language: ru
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: Ужин уже готов.
  - id: question
    read: Куда ты положил ключи от машины?
  - id: exclamation
    read: Осторожно, чайник ещё горячий!
  - id: casual
    read: Ну ладно, давай тогда завтра созвонимся, что ли.
  - id: formal
    read: Просим вас направить подписанный договор до конца текущего месяца.
  - id: announcement
    read: Поезд до Казани отправится с небольшим опозданием.
  - id: soft-consonants
    read: Тётя Люся весь день шьёт синее платье.
  - id: sibilants
    read: Рыжий щенок чуть не съел шерстяную шапку.
  - id: clusters
    read: Здравствуйте, встреча с представителем агентства состоится в четверг.
  - id: list
    read: Нужно купить хлеб, гречку, сметану и немного яблок.
  - id: repeated-words
    read: Зима была очень, очень долгой.
  - id: names
    read: Наталья Сергеевна переехала из Ярославля в Новосибирск.
  - id: two-sentences
    read: Лифт опять сломался. Пришлось подниматься пешком.
  - id: clauses
    read: Если завтра не будет дождя, мы поедем на дачу, хотя ночевать там пока ещё слишком холодно.
  - id: paragraph
    read: >-
      Дедушка всегда уходил за грибами на рассвете. Он брал старую корзину, складной нож и термос с
      чаем. Свои места он никому не показывал, даже внукам. К обеду он возвращался, молча ставил полную
      корзину на крыльцо и ждал, когда его похвалят.
