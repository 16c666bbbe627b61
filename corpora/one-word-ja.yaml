description: One-word answers in Japanese.
language: ja
repeats: 4
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - prompt: 日本の首都はどこですか。単語ひとつで答えてください。
    expect: [東京, とうきょう]
  - prompt: 金閣寺がある都市はどこですか。単語ひとつで答えてください。
    expect: [京都, きょうと]
  - prompt: 北海道の道庁所在地はどこですか。単語ひとつで答えてください。
    expect: [札幌, さっぽろ]
  - prompt: 日本でいちばん高い山は何ですか。単語ひとつで答えてください。
    expect: [富士山, ふじさん]
  - prompt: フランスの首都はどこですか。単語ひとつで答えてください。
    expect: パリ
  - prompt: イギリスの首都はどこですか。単語ひとつで答えてください。
    expect: ロンドン
  - prompt: 月曜日の次は何曜日ですか。単語ひとつで答えてください。
    expect: [火曜, 火曜日, かようび]
  - prompt: 木曜日の次は何曜日ですか。単語ひとつで答えてください。
    expect: [金曜, 金曜日, きんようび]
  - prompt: 春の次の季節は何ですか。単語ひとつで答えてください。
    expect: [夏, なつ]
  - prompt: 秋の次の季節は何ですか。単語ひとつで答えてください。
    expect: [冬, ふゆ]
  - prompt: 青と黄色の絵の具を混ぜると何色になりますか。単語ひとつで答えてください。
    expect: [緑, みどり]
  - prompt: 熟したレモンは何色ですか。単語ひとつで答えてください。
    expect: [黄色, きいろ]
  - prompt: 「ニャー」と鳴く動物は何ですか。単語ひとつで答えてください。
    expect: [猫, ねこ, ネコ]
  - prompt: 首がいちばん長い動物は何ですか。単語ひとつで答えてください。
    expect: [キリン, きりん]
  - prompt: 笹を食べる白黒の動物は何ですか。単語ひとつで答えてください。
    expect: [パンダ, ジャイアントパンダ]
  - prompt: おたまじゃくしは大きくなると何になりますか。単語ひとつで答えてください。
    expect: [カエル, かえる, 蛙]
  - prompt: 春のお花見で見る花は何ですか。単語ひとつで答えてください。
    expect: [桜, さくら, サクラ]
  - prompt: 水が凍ると何になりますか。単語ひとつで答えてください。
    expect: [氷, こおり]
  - prompt: 郵便料金を払った印として封筒に貼るものは何ですか。単語ひとつで答えてください。
    expect: [切手, きって]
  - prompt: 血液を全身に送り出す臓器は何ですか。単語ひとつで答えてください。
    expect: [心臓, しんぞう]
  - prompt: 「右」の反対は何ですか。単語ひとつで答えてください。
    expect: [左, ひだり]
  - prompt: 「北」の反対の方角は何ですか。単語ひとつで答えてください。
    expect: [南, みなみ]
  - prompt: 「大きい」の反対は何ですか。単語ひとつで答えてください。
    expect: [小さい, ちいさい]
  - prompt: 原子番号8の元素は何ですか。単語ひとつで答えてください。
    expect: [酸素, さんそ]
  - prompt: 太陽系でいちばん大きい惑星は何ですか。単語ひとつで答えてください。
    expect: [木星, もくせい]
