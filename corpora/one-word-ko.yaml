description: One-word answers in Korean.
language: ko
repeats: 4
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - prompt: 대한민국의 수도는 어디입니까? 한 단어로 답하세요.
    expect: 서울
  - prompt: 해운대가 있는 도시는 어디입니까? 한 단어로 답하세요.
    expect: 부산
  - prompt: 제주도에서 가장 높은 산은 무엇입니까? 한 단어로 답하세요.
    expect: 한라산
  - prompt: 영국의 수도는 어디입니까? 한 단어로 답하세요.
    expect: 런던
  - prompt: 세종대왕이 만든 문자를 오늘날 무엇이라고 부릅니까? 한 단어로 답하세요.
    expect: 한글
  - prompt: 음력 8월 15일에 쇠는 명절은 무엇입니까? 한 단어로 답하세요.
    expect: [추석, 한가위]
  - prompt: 월요일 다음은 무슨 요일입니까? 한 단어로 답하세요.
    expect: 화요일
  - prompt: 수요일 다음은 무슨 요일입니까? 한 단어로 답하세요.
    expect: 목요일
  - prompt: 봄 다음에 오는 계절은 무엇입니까? 한 단어로 답하세요.
    expect: 여름
  - prompt: 가을 다음에 오는 계절은 무엇입니까? 한 단어로 답하세요.
    expect: 겨울
  - prompt: 파란색과 노란색 물감을 섞으면 무슨 색이 됩니까? 한 단어로 답하세요.
    expect: [초록색, 초록, 녹색]
  - prompt: 잘 익은 딸기는 무슨 색입니까? 한 단어로 답하세요.
    expect: [빨간색, 빨강, 붉은색]
  - prompt: 야옹 하고 우는 동물은 무엇입니까? 한 단어로 답하세요.
    expect: 고양이
  - prompt: 코가 가장 긴 동물은 무엇입니까? 한 단어로 답하세요.
    expect: 코끼리
  - prompt: 목이 가장 긴 동물은 무엇입니까? 한 단어로 답하세요.
    expect: 기린
  - prompt: 올챙이가 자라면 무엇이 됩니까? 한 단어로 답하세요.
    expect: 개구리
  - prompt: 닭의 새끼를 무엇이라고 부릅니까? 한 단어로 답하세요.
    expect: 병아리
  - prompt: 설날 아침에 먹는 대표적인 국은 무엇입니까? 한 단어로 답하세요.
    expect: 떡국
  - prompt: 물이 얼면 무엇이 됩니까? 한 단어로 답하세요.
    expect: 얼음
  - prompt: 온몸으로 피를 내보내는 기관은 무엇입니까? 한 단어로 답하세요.
    expect: 심장
  - prompt: 오른쪽의 반대말은 무엇입니까? 한 단어로 답하세요.
    expect: 왼쪽
  - prompt: 낮의 반대말은 무엇입니까? 한 단어로 답하세요.
    expect: 밤
  - prompt: 해는 어느 쪽에서 뜹니까? 한 단어로 답하세요.
    expect: 동쪽
  - prompt: 원자 번호가 8인 원소는 무엇입니까? 한 단어로 답하세요.
    expect: 산소
  - prompt: 태양계에서 가장 큰 행성은 무엇입니까? 한 단어로 답하세요.
    expect: 목성
