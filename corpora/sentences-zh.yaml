description: Sentences read aloud in Mandarin, from a few words to a paragraph.
language: zh
repeats: 5
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: short
    read: 饭做好了。
  - id: question
    read: 请问，从这里到地铁站要走多久？
  - id: exclamation
    read: 小心，锅里的汤还很烫！
  - id: casual
    read: 哎呀，我给忘了，明天再说吧。
  - id: formal
    read: 请您于本月底之前将签好的合同寄回本公司。
  - id: announcement
    read: 开往南京的列车马上就要进站了，请旅客们排队等候。
  - id: third-tones
    read: 我也想买两把小雨伞。
  - id: sibilants
    read: 张老师早上总是先吃早餐，再骑车去学校。
  - id: several-readings
    read: 孩子长大以后在银行工作，一直想去长城旅行。
  - id: list
    read: 家里还缺鸡蛋、豆腐、青菜和一瓶酱油。
  - id: repeated-words
    read: 我们走了很远很远的路。
  - id: names
    read: 王丽上个月从哈尔滨搬到了杭州。
  - id: two-sentences
    read: 电梯又坏了。我们只好爬楼梯。
  - id: clauses
    read: 如果周末天气好，我们就骑车去湖边，要是下雨，就留在家里看电影。
  - id: paragraph
    read: 天刚亮，巷子口的早点铺就开门了。老板忙着炸油条，他的妻子在一旁磨豆浆。赶着上班的人拿了就走，退休的老人却能坐上半天。等到太阳升高，蒸笼空了，这条小巷才慢慢安静下来。
