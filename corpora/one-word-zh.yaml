description: One-word answers in Mandarin.
language: zh
repeats: 4
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - prompt: 中国的首都是哪里？请只用一个词回答。
    expect: 北京
  - prompt: 东方明珠塔在哪座城市？请只用一个词回答。
    expect: 上海
  - prompt: 四川省的省会是哪里？请只用一个词回答。
    expect: 成都
  - prompt: 英国的首都是哪里？请只用一个词回答。
    expect: [伦敦, 倫敦]
  - prompt: 中国最长的河流叫什么？请只用一个词回答。
    expect: [长江, 長江]
  - prompt: 世界上面积最大的海洋叫什么？请只用一个词回答。
    expect: 太平洋
  - prompt: 农历正月初一是什么节日？请只用一个词回答。
    expect: [春节, 春節]
  - prompt: 中秋节人们吃哪种传统糕点？请只用一个词回答。
    expect: [月饼, 月餅]
  - prompt: 端午节人们用竹叶包什么吃？请只用一个词回答。
    expect: 粽子
  - prompt: 春天过后是什么季节？请只用一个词回答。
    expect: [夏天, 夏季, 夏]
  - prompt: 今天的后一天叫什么？请只用一个词回答。
    expect: [明天, 明日]
  - prompt: 蓝色和黄色的颜料混在一起是什么颜色？请只用一个词回答。
    expect: [绿色, 绿, 綠色]
  - prompt: 雪是什么颜色的？请只用一个词回答。
    expect: [白色, 白]
  - prompt: 哪种黑白相间的动物爱吃竹子？请只用一个词回答。
    expect: [熊猫, 大熊猫, 熊貓]
  - prompt: 哪种动物的脖子最长？请只用一个词回答。
    expect: [长颈鹿, 長頸鹿]
  - prompt: 蝌蚪长大后通常变成什么？请只用一个词回答。
    expect: 青蛙
  - prompt: 十二生肖里排第一的是什么动物？请只用一个词回答。
    expect: [老鼠, 鼠]
  - prompt: 哪种昆虫会酿蜜？请只用一个词回答。
    expect: 蜜蜂
  - prompt: 中国人吃饭时用什么夹菜？请只用一个词回答。
    expect: 筷子
  - prompt: 哪个器官把血液送到全身？请只用一个词回答。
    expect: [心脏, 心臟]
  - prompt: 水凝固以后变成什么？请只用一个词回答。
    expect: 冰
  - prompt: “左”的反义词是什么？请只用一个词回答。
    expect: 右
  - prompt: “买”的反义词是什么？请只用一个词回答。
    expect: [卖, 賣]
  - prompt: 我们生活在哪颗行星上？请只用一个词回答。
    expect: 地球
  - prompt: 太阳系里最大的行星是哪一颗？请只用一个词回答。
    expect: 木星
