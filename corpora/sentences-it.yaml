description: Sentences read aloud in Italian, from a few words to a paragraph.
language: it
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: La cena è pronta.
  - id: question
    read: Dove hai messo le chiavi della cantina?
  - id: exclamation
    read: Attento, la pentola scotta ancora!
  - id: casual
    read: Dai, vabbè, non fa niente, ci sentiamo domani.
  - id: formal
    read: La preghiamo di restituire il contratto firmato entro la fine del mese.
  - id: announcement
    read: Il treno per Bologna partirà con qualche minuto di ritardo.
  - id: double-consonants
    read: Il nonno ha messo la cassetta rossa sotto il letto.
  - id: palatals
    read: Mio figlio sogna gli gnocchi della zia ogni giovedì.
  - id: elisions
    read: L'anno scorso c'era un'altra edicola all'angolo.
  - id: list
    read: Ci servono farina, zucchine, ricotta e un mazzo di basilico.
  - id: repeated-words
    read: Piano piano siamo arrivati in cima.
  - id: names
    read: Chiara si è trasferita da Perugia a Genova insieme a Giuseppe.
  - id: two-sentences
    read: L'ascensore era di nuovo guasto. Così abbiamo fatto le scale.
  - id: clauses
    read: >-
      Se domani non piove, andremo al lago in bicicletta, anche se l'acqua è ancora troppo fredda per
      fare il bagno.
  - id: paragraph
    read: >-
      Il bar della stazione apre quando fuori è ancora buio. I primi clienti bevono il caffè in piedi,
      senza dire una parola, e corrono al binario. Più tardi arrivano i pensionati, che si dividono il
      giornale e discutono di calcio. Il barista li ascolta da anni e dà ragione a tutti.
