description: One-word answers in French.
language: fr
repeats: 4
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - prompt: Quelle est la capitale de la Belgique ? Réponds en un seul mot.
    expect: Bruxelles
  - prompt: Quelle est la capitale du Royaume-Uni ? Réponds en un seul mot.
    expect: Londres
  - prompt: Quel fleuve traverse Paris ? Réponds en un seul mot.
    expect: Seine
  - prompt: Dans quelle ville se trouve la Canebière ? Réponds en un seul mot.
    expect: Marseille
  - prompt: De quel pays Madrid est-elle la capitale ? Réponds en un seul mot.
    expect: [Espagne, "L'Espagne"]
  - prompt: Quel jour vient après le mardi ? Réponds en un seul mot.
    expect: Mercredi
  - prompt: Quel jour vient après le samedi ? Réponds en un seul mot.
    expect: Dimanche
  - prompt: Quel mois vient après mai ? Réponds en un seul mot.
    expect: Juin
  - prompt: En quel mois a lieu la fête nationale française ? Réponds en un seul mot.
    expect: Juillet
  - prompt: Quelle saison suit l'hiver ? Réponds en un seul mot.
    expect: Printemps
  - prompt: Quelle couleur obtient-on en mélangeant du bleu et du jaune ? Réponds en un seul mot.
    expect: [Vert, Verte]
  - prompt: De quelle couleur est un citron mûr ? Réponds en un seul mot.
    expect: Jaune
  - prompt: De quelle couleur est un coquelicot ? Réponds en un seul mot.
    expect: Rouge
  - prompt: Quel animal de compagnie aboie ? Réponds en un seul mot.
    expect: [Chien, Chiens]
  - prompt: Quel insecte fabrique le miel ? Réponds en un seul mot.
    expect: [Abeille, Abeilles, "L'abeille"]
  - prompt: En quel animal le têtard se transforme-t-il le plus souvent ? Réponds en un seul mot.
    expect: Grenouille
  - prompt: Quel arbre donne des glands ? Réponds en un seul mot.
    expect: Chêne
  - prompt: Avec quel fruit fait-on le cidre ? Réponds en un seul mot.
    expect: [Pomme, Pommes]
  - prompt: Quel est le pluriel de cheval ? Réponds en un seul mot.
    expect: Chevaux
  - prompt: Quel est le féminin de boulanger ? Réponds en un seul mot.
    expect: Boulangère
  - prompt: Quel est le contraire de jour ? Réponds en un seul mot.
    expect: Nuit
  - prompt: Quel est le contraire de chaud ? Réponds en un seul mot.
    expect: Froid
  - prompt: Quel est le contraire de gauche, comme direction ? Réponds en un seul mot.
    expect: Droite
  - prompt: Quel élément chimique a pour symbole Ag ? Réponds en un seul mot.
    expect: [Argent, "L'argent"]
  - prompt: Quelle est la plus grande planète du système solaire ? Réponds en un seul mot.
    expect: Jupiter
