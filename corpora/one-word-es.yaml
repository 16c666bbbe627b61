description: One-word answers in Spanish.
language: es
repeats: 4
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - prompt: ¿Cuál es la capital de Colombia? Responde con una sola palabra.
    expect: Bogotá
  - prompt: ¿Cuál es la capital de Perú? Responde con una sola palabra.
    expect: Lima
  - prompt: ¿En qué ciudad está la Giralda? Responde con una sola palabra.
    expect: Sevilla
  - prompt: ¿En qué ciudad está la Alhambra? Responde con una sola palabra.
    expect: Granada
  - prompt: ¿De qué país es capital Buenos Aires? Responde con una sola palabra.
    expect: Argentina
  - prompt: ¿Qué día viene después del martes? Responde con una sola palabra.
    expect: Miércoles
  - prompt: ¿Qué día viene antes del viernes? Responde con una sola palabra.
    expect: Jueves
  - prompt: ¿Cuál es el segundo mes del año? Responde con una sola palabra.
    expect: Febrero
  - prompt: ¿En qué mes se celebra la Nochebuena? Responde con una sola palabra.
    expect: Diciembre
  - prompt: ¿Qué estación sigue al verano? Responde con una sola palabra.
    expect: Otoño
  - prompt: ¿Qué color sale al mezclar azul y amarillo? Responde con una sola palabra.
    expect: Verde
  - prompt: ¿De qué color es un plátano maduro por fuera? Responde con una sola palabra.
    expect: Amarillo
  - prompt: ¿De qué color es la sangre? Responde con una sola palabra.
    expect: [Rojo, Roja]
  - prompt: ¿Qué animal doméstico ladra? Responde con una sola palabra.
    expect: [Perro, Perros]
  - prompt: ¿Qué animal relincha? Responde con una sola palabra.
    expect: [Caballo, Caballos]
  - prompt: ¿Qué insecto produce la miel? Responde con una sola palabra.
    expect: [Abeja, Abejas]
  - prompt: ¿Qué animal tiene el cuello más largo? Responde con una sola palabra.
    expect: [Jirafa, Jirafas]
  - prompt: ¿Qué árbol da aceitunas? Responde con una sola palabra.
    expect: [Olivo, Olivos]
  - prompt: ¿Cuál es el plural de lápiz? Responde con una sola palabra.
    expect: Lápices
  - prompt: ¿Cuál es el femenino de rey? Responde con una sola palabra.
    expect: Reina
  - prompt: ¿Qué es lo contrario de día? Responde con una sola palabra.
    expect: Noche
  - prompt: ¿Qué es lo contrario de derecha? Responde con una sola palabra.
    expect: Izquierda
  - prompt: ¿Qué es lo contrario de grande? Responde con una sola palabra.
    expect: [Pequeño, Chico]
  - prompt: ¿Qué metal tiene el símbolo Fe? Responde con una sola palabra.
    expect: [Hierro, Fierro]
  - prompt: ¿Cuál es el planeta más grande del sistema solar? Responde con una sola palabra.
    expect: Júpiter
