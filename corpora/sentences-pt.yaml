description: Sentences read aloud in Portuguese, from a few words to a paragraph.
language: pt
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: O jantar está pronto.
  - id: question
    read: Onde você deixou a chave do portão?
  - id: exclamation
    read: Cuidado, a panela ainda está quente!
  - id: casual
    read: Ah, tá bom, deixa pra lá, amanhã a gente resolve.
  - id: formal
    read: Solicitamos que o contrato assinado seja devolvido até o fim do mês.
  - id: announcement
    read: O voo com destino a Recife partirá com alguns minutos de atraso.
  - id: nasal-vowels
    read: Amanhã minha mãe põe pão e mamão na mesa.
  - id: palatals
    read: O filho da vizinha ganhou um coelho velhinho.
  - id: r-sounds
    read: O carro do Renato parou perto da beira do rio.
  - id: list
    read: Precisamos de arroz, feijão, cebolas e um pouco de azeite.
  - id: repeated-words
    read: Foi uma viagem muito, muito longa.
  - id: names
    read: Conceição saiu de Coimbra para morar com o João em Curitiba.
  - id: two-sentences
    read: O elevador parou outra vez. Tivemos que subir pela escada.
  - id: clauses
    read: >-
      Se amanhã não chover, vamos de bicicleta até a praia, mesmo que a água ainda esteja fria demais
      para nadar.
  - id: paragraph
    read: >-
      Os pescadores voltam pouco depois de o sol nascer. Puxam os barcos para a areia, separam os peixes
      por tamanho e esperam pelos primeiros fregueses. Quem chega cedo escolhe o melhor. À tarde, com a
      praia já vazia, eles consertam as redes e conversam sobre o tempo.
