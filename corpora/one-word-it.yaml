description: One-word answers in Italian.
language: it
repeats: 4
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - prompt: Qual è il capoluogo della Toscana? Rispondi con una sola parola.
    expect: Firenze
  - prompt: Qual è il capoluogo della Sardegna? Rispondi con una sola parola.
    expect: Cagliari
  - prompt: In quale città si trova il ponte di Rialto? Rispondi con una sola parola.
    expect: Venezia
  - prompt: Quale fiume attraversa Roma? Rispondi con una sola parola.
    expect: Tevere
  - prompt: Quale vulcano distrusse Pompei? Rispondi con una sola parola.
    expect: Vesuvio
  - prompt: Di quale paese è capitale Madrid? Rispondi con una sola parola.
    expect: Spagna
  - prompt: Quale giorno viene dopo il mercoledì? Rispondi con una sola parola.
    expect: Giovedì
  - prompt: Quale giorno viene dopo il sabato? Rispondi con una sola parola.
    expect: Domenica
  - prompt: Quale mese viene dopo giugno? Rispondi con una sola parola.
    expect: Luglio
  - prompt: Qual è il primo mese dell'anno? Rispondi con una sola parola.
    expect: Gennaio
  - prompt: Quale stagione viene dopo l'inverno? Rispondi con una sola parola.
    expect: Primavera
  - prompt: Che colore si ottiene mescolando blu e giallo? Rispondi con una sola parola.
    expect: Verde
  - prompt: Di che colore è un limone maturo? Rispondi con una sola parola.
    expect: Giallo
  - prompt: Di che colore è la neve? Rispondi con una sola parola.
    expect: [Bianco, Bianca]
  - prompt: Quale animale domestico miagola? Rispondi con una sola parola.
    expect: [Gatto, Gatti]
  - prompt: Quale animale nitrisce? Rispondi con una sola parola.
    expect: [Cavallo, Cavalli]
  - prompt: In che cosa si trasforma il bruco quando esce dalla crisalide? Rispondi con una sola parola.
    expect: Farfalla
  - prompt: Quale albero produce le ghiande? Rispondi con una sola parola.
    expect: [Quercia, Querce]
  - prompt: Qual è il plurale di uomo? Rispondi con una sola parola.
    expect: Uomini
  - prompt: Qual è il singolare di pesci? Rispondi con una sola parola.
    expect: Pesce
  - prompt: Qual è il contrario di giorno? Rispondi con una sola parola.
    expect: Notte
  - prompt: Qual è il contrario di caldo? Rispondi con una sola parola.
    expect: Freddo
  - prompt: Qual è il contrario di destra? Rispondi con una sola parola.
    expect: Sinistra
  - prompt: Quale metallo ha il simbolo Fe? Rispondi con una sola parola.
    expect: Ferro
  - prompt: Qual è il pianeta più grande del sistema solare? Rispondi con una sola parola.
    expect: Giove
