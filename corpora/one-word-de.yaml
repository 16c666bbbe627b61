description: One-word answers in German.
language: de
repeats: 4
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - prompt: Wie heißt die Hauptstadt von Bayern? Antworte mit einem Wort.
    expect: München
  - prompt: Wie heißt die Hauptstadt von Österreich? Antworte mit einem Wort.
    expect: Wien
  - prompt: Welcher Fluss fließt durch Köln? Antworte mit einem Wort.
    expect: Rhein
  - prompt: In welchem Land liegt Zürich? Antworte mit einem Wort.
    expect: Schweiz
  - prompt: In welcher Stadt steht das Brandenburger Tor? Antworte mit einem Wort.
    expect: Berlin
  - prompt: Welcher Wochentag folgt auf den Dienstag? Antworte mit einem Wort.
    expect: Mittwoch
  - prompt: Welcher Wochentag kommt vor dem Freitag? Antworte mit einem Wort.
    expect: Donnerstag
  - prompt: Welcher Monat folgt auf den Februar? Antworte mit einem Wort.
    expect: März
  - prompt: In welchem Monat ist Heiligabend? Antworte mit einem Wort.
    expect: Dezember
  - prompt: Welche Jahreszeit folgt auf den Sommer? Antworte mit einem Wort.
    expect: Herbst
  - prompt: Welche Farbe entsteht, wenn man Blau und Gelb mischt? Antworte mit einem Wort.
    expect: Grün
  - prompt: Welche Farbe hat eine reife Zitrone? Antworte mit einem Wort.
    expect: Gelb
  - prompt: Welche Farbe hat frisch gefallener Schnee? Antworte mit einem Wort.
    expect: [Weiß, Weiss]
  - prompt: Welches Haustier miaut? Antworte mit einem Wort.
    expect: [Katze, Katzen, Hauskatze]
  - prompt: Welches Tier wiehert? Antworte mit einem Wort.
    expect: [Pferd, Pferde]
  - prompt: Welches Insekt macht Honig? Antworte mit einem Wort.
    expect: [Biene, Bienen, Honigbiene]
  - prompt: Auf welchem Baum wachsen Eicheln? Antworte mit einem Wort.
    expect: [Eiche, Eichen]
  - prompt: Wie lautet die Mehrzahl von Buch? Antworte mit einem Wort.
    expect: Bücher
  - prompt: Wie lautet die Mehrzahl von Vogel? Antworte mit einem Wort.
    expect: Vögel
  - prompt: Wie lautet die Einzahl von Äpfel? Antworte mit einem Wort.
    expect: Apfel
  - prompt: Was ist das Gegenteil von Tag? Antworte mit einem Wort.
    expect: Nacht
  - prompt: Was ist das Gegenteil von links? Antworte mit einem Wort.
    expect: Rechts
  - prompt: Was ist das Gegenteil von billig? Antworte mit einem Wort.
    expect: Teuer
  - prompt: Welches Element hat die Ordnungszahl 8? Antworte mit einem Wort.
    expect: Sauerstoff
  - prompt: Welcher Planet ist der größte im Sonnensystem? Antworte mit einem Wort.
    expect: Jupiter
