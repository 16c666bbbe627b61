description: Sentences read aloud in Spanish, from a few words to a paragraph.
language: es
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: La cena está lista.
  - id: question
    read: ¿Dónde has dejado las llaves del garaje?
  - id: exclamation
    read: ¡Cuidado, que la sartén todavía quema!
  - id: casual
    read: Bueno, pues nada, ya hablamos mañana, ¿te parece?
  - id: formal
    read: Le rogamos que nos envíe el contrato firmado antes de que termine el mes.
  - id: announcement
    read: El vuelo con destino a Santiago saldrá con unos minutos de retraso.
  - id: trills
    read: El perro de Ramón corre por la orilla del río.
  - id: palatals
    read: La niña llegó ayer con un pañuelo amarillo.
  - id: long-words
    read: Desafortunadamente, los electrodomésticos llegaron desordenados.
  - id: list
    read: Hay que comprar aceite, cebollas, garbanzos y un poco de jamón.
  - id: repeated-words
    read: Fue un viaje muy, muy largo.
  - id: names
    read: Jimena se mudó de Zaragoza a Guadalajara con su hermano Joaquín.
  - id: two-sentences
    read: El ascensor se averió otra vez. Tuvimos que subir por la escalera.
  - id: clauses
    read: >-
      Si mañana no hace demasiado calor, iremos caminando hasta la playa, aunque luego haya que volver
      en autobús.
  - id: paragraph
    read: >-
      Al caer la tarde, los vecinos sacan las sillas a la puerta de sus casas. Hablan de la cosecha, de
      los nietos y de lo poco que ha llovido este año. Los niños juegan en la plaza hasta que se
      encienden las farolas. Nadie mira el reloj, porque en verano no hay prisa.
