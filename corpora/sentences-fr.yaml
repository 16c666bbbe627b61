description: Sentences read aloud in French, from a few words to a paragraph.
language: fr
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: Le dîner est prêt.
  - id: question
    read: Où est-ce que tu as rangé les clés de la cave ?
  - id: exclamation
    read: Attention, la peinture n'est pas encore sèche !
  - id: casual
    read: Bon, ben, j'ai pas eu le temps, on verra ça demain.
  - id: formal
    read: Nous vous prions de bien vouloir nous retourner le contrat signé avant la fin du mois.
  - id: announcement
    read: Le train à destination de Bordeaux partira avec quelques minutes de retard.
  - id: nasal-vowels
    read: Mon voisin prend un bon bain chaque dimanche matin.
  - id: liaisons
    read: Les enfants ont attendu leurs amis devant un grand arbre.
  - id: rounded-vowels
    read: Ma sœur a vu deux écureuils sur le mur de la rue.
  - id: list
    read: Il nous faut du beurre, des œufs, trois poireaux et un peu de crème.
  - id: repeated-words
    read: La route était très, très longue.
  - id: names
    read: Camille a quitté Strasbourg pour rejoindre Antoine à Montréal.
  - id: two-sentences
    read: L'ascenseur était encore en panne. Nous avons pris l'escalier.
  - id: clauses
    read: >-
      S'il fait beau demain, nous irons jusqu'au lac à vélo, même si l'eau est encore trop froide pour
      se baigner.
  - id: paragraph
    read: >-
      Chaque matin, la libraire sort deux caisses de vieux romans sur le trottoir. Les passants
      s'arrêtent, lisent quelques pages, puis repartent souvent sans rien acheter. Cela ne la dérange
      pas. Elle sait qu'ils reviendront un jour de pluie, et qu'ils finiront par pousser la porte.
