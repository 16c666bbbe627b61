description: Sentences read aloud in German, from a few words to a paragraph.
language: de
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: Das Essen ist fertig.
  - id: question
    read: Wo hast du den Schlüssel für den Keller hingelegt?
  - id: exclamation
    read: Vorsicht, die Suppe ist noch heiß!
  - id: casual
    read: Na ja, ich hab's halt vergessen, ist doch nicht so schlimm.
  - id: formal
    read: Wir bitten Sie, den unterschriebenen Antrag bis Ende des Monats einzureichen.
  - id: announcement
    read: Der Zug nach Hamburg fährt heute von einem anderen Gleis ab.
  - id: umlauts
    read: Die müden Söhne hören über Mittag schöne Hörbücher.
  - id: ich-and-ach
    read: Ich möchte nach acht noch einen leichten Kuchen machen.
  - id: compounds
    read: Die Krankenversicherung verlangt eine Arbeitsunfähigkeitsbescheinigung.
  - id: list
    read: Wir brauchen noch Mehl, Zwiebeln, Quark und ein Pfund Pflaumen.
  - id: repeated-words
    read: Es war ein sehr, sehr langer Winter.
  - id: names
    read: Frau Schneider ist mit Jürgen von Leipzig nach Zürich gezogen.
  - id: two-sentences
    read: Der Aufzug war schon wieder kaputt. Also nahmen wir die Treppe.
  - id: clauses
    read: >-
      Wenn es morgen nicht regnet, fahren wir mit dem Rad an den See, obwohl das Wasser zum Baden noch
      zu kalt ist.
  - id: paragraph
    read: >-
      Jeden Samstag baut der alte Imker seinen Stand vor dem Rathaus auf. Er stellt die Gläser in eine
      Reihe, vom hellsten bis zum dunkelsten, und lässt jeden probieren, der stehen bleibt. Gegen Mittag
      ist meistens alles verkauft. Dann trinkt er einen Kaffee und fährt zurück zu seinen Bienen.
