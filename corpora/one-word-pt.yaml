description: One-word answers in Portuguese.
language: pt
repeats: 4
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - prompt: Qual é a capital de Portugal? Responda com uma só palavra.
    expect: Lisboa
  - prompt: Qual é a capital do Brasil? Responda com uma só palavra.
    expect: Brasília
  - prompt: Qual é a capital da Bahia? Responda com uma só palavra.
    expect: Salvador
  - prompt: De que país Tóquio é a capital? Responda com uma só palavra.
    expect: Japão
  - prompt: De que país Berlim é a capital? Responda com uma só palavra.
    expect: Alemanha
  - prompt: Que dia vem depois do sábado? Responda com uma só palavra.
    expect: Domingo
  - prompt: Que dia vem depois da sexta-feira? Responda com uma só palavra.
    expect: Sábado
  - prompt: Em que mês se comemora o Natal? Responda com uma só palavra.
    expect: Dezembro
  - prompt: Que mês vem depois de maio? Responda com uma só palavra.
    expect: Junho
  - prompt: Que estação do ano vem depois da primavera? Responda com uma só palavra.
    expect: Verão
  - prompt: Que cor se obtém misturando azul e amarelo? Responda com uma só palavra.
    expect: Verde
  - prompt: Qual é a cor do sangue? Responda com uma só palavra.
    expect: [Vermelho, Vermelha]
  - prompt: Qual é a cor da neve? Responda com uma só palavra.
    expect: [Branco, Branca]
  - prompt: Que animal de estimação mia? Responda com uma só palavra.
    expect: [Gato, Gatos]
  - prompt: Que animal relincha? Responda com uma só palavra.
    expect: [Cavalo, Cavalos]
  - prompt: Que inseto produz o mel? Responda com uma só palavra.
    expect: [Abelha, Abelhas]
  - prompt: Que animal é chamado de rei da selva? Responda com uma só palavra.
    expect: Leão
  - prompt: Que órgão bombeia o sangue? Responda com uma só palavra.
    expect: Coração
  - prompt: Qual é o plural de pão? Responda com uma só palavra.
    expect: Pães
  - prompt: Qual é o feminino de rei? Responda com uma só palavra.
    expect: Rainha
  - prompt: Qual é o contrário de dia? Responda com uma só palavra.
    expect: Noite
  - prompt: Qual é o contrário de frio? Responda com uma só palavra.
    expect: [Quente, Calor]
  - prompt: Qual é o contrário de direita? Responda com uma só palavra.
    expect: Esquerda
  - prompt: Que metal tem o símbolo Fe? Responda com uma só palavra.
    expect: Ferro
  - prompt: Qual é o maior planeta do sistema solar? Responda com uma só palavra.
    expect: Júpiter
