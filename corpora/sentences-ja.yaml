description: Sentences read aloud in Japanese, from a few words to a paragraph.
language: ja
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: ご飯ができました。
  - id: question
    read: 駅までは歩いてどのくらいかかりますか。
  - id: exclamation
    read: 危ない、そのお鍋はまだ熱いよ！
  - id: casual
    read: えっと、ごめん、すっかり忘れちゃった。
  - id: formal
    read: 恐れ入りますが、こちらにお名前とご住所をご記入ください。
  - id: announcement
    read: まもなく電車が参りますので、黄色い線の内側でお待ちください。
  - id: long-vowels
    read: おばさんとおばあさんは、大通りの病院へ行きました。
  - id: double-consonants
    read: 学校の帰りに、切手と雑誌を買って帰った。
  - id: loanwords
    read: ホテルのレストランでコーヒーとサンドイッチを注文した。
  - id: list
    read: 卵と牛乳、それから玉ねぎと豆腐を買ってきてください。
  - id: repeated-words
    read: 昔々、山の奥に小さな小さな村がありました。
  - id: names
    read: 田中さんは先月、名古屋から福岡へ引っ越しました。
  - id: two-sentences
    read: エレベーターがまた止まっていた。仕方なく階段を使った。
  - id: clauses
    read: 週末に晴れたら湖まで自転車で行くつもりですが、雨が降ったら家で映画を見ようと思います。
  - id: paragraph
    read: 商店街の端に、古い銭湯があります。夕方になると、近所の人たちがタオルを持って集まってきます。お湯は少し熱めですが、文句を言う人はいません。お風呂のあとに冷たい牛乳を飲むのが、みんなの楽しみです。
