description: Sentences read aloud in Korean, from a few words to a paragraph.
language: ko
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: 저녁 다 됐어요.
  - id: question
    read: 여기서 지하철역까지 얼마나 걸려요?
  - id: exclamation
    read: 조심해, 냄비가 아직 뜨거워!
  - id: casual
    read: 아, 맞다, 깜빡했네. 내일 갖다줄게.
  - id: formal
    read: 서명하신 계약서는 이달 말까지 보내 주시기 바랍니다.
  - id: announcement
    read: 지금 열차가 들어오고 있으니 안전선 뒤로 물러나 주십시오.
  - id: tense-consonants
    read: 아빠가 따뜻한 빵과 딸기를 싸게 사 오셨다.
  - id: sound-changes
    read: 국물이 맛있어서 같이 온 친구도 끝까지 먹었습니다.
  - id: loanwords
    read: 호텔 카페에서 커피와 샌드위치를 주문했어요.
  - id: list
    read: 두부, 양파, 달걀, 그리고 참기름도 사 오세요.
  - id: repeated-words
    read: 정말 정말 긴 하루였어요.
  - id: names
    read: 김민수 씨는 지난달에 대전에서 강릉으로 이사했습니다.
  - id: two-sentences
    read: 엘리베이터가 또 고장 났다. 할 수 없이 계단으로 올라갔다.
  - id: clauses
    read: 주말에 날씨가 좋으면 자전거를 타고 한강에 가고, 비가 오면 집에서 영화를 볼 생각이에요.
  - id: paragraph
    read: >-
      겨울이 다가오면 온 가족이 할머니 댁에 모여 김장을 합니다. 어른들은 마당에서 배추를 씻고, 아이들은 옆에서 마늘을 깝니다. 일이 끝나면 모두 둘러앉아 삶은 고기를 나누어
      먹습니다. 돌아가는 차 안에는 김치 냄새가 가득합니다.
