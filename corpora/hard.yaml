description: Codes, numbers, names and other texts that talkers often misread, each tagged with its class.
repeats: 3
voice: chelsie
system_prompt: >-
  You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving
  auditory and visual inputs, as well as generating text and speech.
cases:
  - id: code-booking
    read: "Your booking code is KD4B7."
    tags: {class: code}
  - id: code-gate-pass
    read: "Show the pass 7G4K3 at the side door."
    tags: {class: code}
  - id: code-flight
    read: "Flight BA2490 boards at gate C12."
    tags: {class: code}
  - id: code-plate
    read: "The van's plate is TX58 MPD."
    tags: {class: code}
  - id: code-one-time-code
    read: "Your one-time code is 904 417."
    tags: {class: code}
  - id: code-postcode
    read: "Send the form to the office at SW9 7QD."
    tags: {class: code}
  - id: code-part
    read: "Order part number M3N-B6D."
    tags: {class: code}
  - id: code-seat
    read: "You are in seat 14F, next to 14E."
    tags: {class: code}
  - id: code-claim
    read: "Quote claim PB7T2 when you call back."
    tags: {class: code}
  - id: code-phone
    read: "Call 555-0147 before noon."
    tags: {class: code}
  - id: spelled-surname
    read: "My surname is spelled B-R-E-N-N-A-N."
    tags: {class: spelled}
  - id: spelled-street
    read: "The street is spelled P-E-M-B-E-R."
    tags: {class: spelled}
  - id: spelled-near-letters
    read: "The letters are M, N, B and D."
    tags: {class: spelled}
  - id: spelled-password
    read: "The password is BlueOwl73."
    tags: {class: spelled}
  - id: spelled-initials
    read: "Ask the FBI, the BBC and the NHS."
    tags: {class: spelled}
  - id: spelled-acronym
    read: "NASA and UNESCO both sent a PDF."
    tags: {class: spelled}
  - id: spelled-vitamin
    read: "Carrots are rich in vitamin A."
    tags: {class: spelled}
  - id: spelled-drip
    read: "The nurse set up an IV drip."
    tags: {class: spelled}
  - id: spelled-email
    read: "Write to help@example.org today."
    tags: {class: spelled}
  - id: spelled-web-address
    read: "The guide is at example.com/setup."
    tags: {class: spelled}
  - id: range-minutes
    read: "Let the dough rest for 10-15 minutes."
    tags: {class: range}
  - id: range-pages
    read: "Read pages 42-58 tonight."
    tags: {class: range}
  - id: range-ages
    read: "The class is for ages 6–9."
    tags: {class: range}
  - id: range-years
    read: "She led the choir in 1998-2004."
    tags: {class: range}
  - id: range-price
    read: "Tickets cost $20-$35."
    tags: {class: range}
  - id: range-dose
    read: "Take 1-2 tablets with water."
    tags: {class: range}
  - id: range-percent
    read: "Sales should grow by 5-7%."
    tags: {class: range}
  - id: range-hours
    read: "The desk is open 9am-5pm."
    tags: {class: range}
  - id: score-football
    read: "The home side won 3-1."
    tags: {class: score}
  - id: score-draw
    read: "The match ended in a 2-2 draw."
    tags: {class: score}
  - id: score-nil
    read: "They lost the final 4-0."
    tags: {class: score}
  - id: score-tennis
    read: "She took the first set 7-5."
    tags: {class: score}
  - id: score-basketball
    read: "The final score was 102-98."
    tags: {class: score}
  - id: score-vote
    read: "The council voted 6-3 to keep the park."
    tags: {class: score}
  - id: fraction-cup
    read: "Stir in 3/4 cup of milk."
    tags: {class: fraction}
  - id: fraction-teaspoon
    read: "Add 1/2 tsp salt."
    tags: {class: fraction}
  - id: fraction-mixed
    read: "Bake it for 1 1/2 hours."
    tags: {class: fraction}
  - id: fraction-thirds
    read: "About 2/3 of the seats were empty."
    tags: {class: fraction}
  - id: fraction-symbol
    read: "Use ¼ of the butter first."
    tags: {class: fraction}
  - id: fraction-eighths
    read: "You need a 5/8 inch bolt."
    tags: {class: fraction}
  - id: version-three-parts
    read: "Please update to v2.10.3."
    tags: {class: version}
  - id: version-python
    read: "It needs Python 3.12 or later."
    tags: {class: version}
  - id: version-zero
    read: "The fault was fixed in version 0.9.14."
    tags: {class: version}
  - id: version-firmware
    read: "The router runs firmware 7.0.1."
    tags: {class: version}
  - id: version-address
    read: "The printer is at 192.168.0.15."
    tags: {class: version}
  - id: money-cents
    read: "The total comes to $14.40."
    tags: {class: money}
  - id: money-under-a-dollar
    read: "Each stamp costs $0.73."
    tags: {class: money}
  - id: money-pounds
    read: "A return ticket is £16.60."
    tags: {class: money}
  - id: money-euros
    read: "The deposit is €1,250."
    tags: {class: money}
  - id: money-millions
    read: "The bridge cost $2.5 million."
    tags: {class: money}
  - id: money-thousands
    read: "The grant is worth $50k."
    tags: {class: money}
  - id: money-balance
    read: "Your balance is $3,017.08."
    tags: {class: money}
  - id: money-yen
    read: "Lunch was only ¥900."
    tags: {class: money}
  - id: time-afternoon
    read: "The train leaves at 4:50 pm."
    tags: {class: time}
  - id: time-leading-zero
    read: "Your alarm is set for 6:05 am."
    tags: {class: time}
  - id: time-on-the-hour
    read: "We open at 9:00 on weekdays."
    tags: {class: time}
  - id: time-24-hour
    read: "The last ferry sails at 23:15."
    tags: {class: time}
  - id: time-noon
    read: "Check out by 12 p.m. please."
    tags: {class: time}
  - id: time-teen-or-ty
    read: "Come at 7:13, and not at 7:30."
    tags: {class: time}
  - id: date-month-first
    read: "The lease ends on March 3, 2031."
    tags: {class: date}
  - id: date-day-first
    read: "He was born on 21 June 1984."
    tags: {class: date}
  - id: date-iso
    read: "The backup is dated 2025-11-08."
    tags: {class: date}
  - id: date-slashes
    read: "The offer runs out on 12/25/2030."
    tags: {class: date}
  - id: date-ordinal
    read: "Rent is due on the 30th."
    tags: {class: date}
  - id: date-decade
    read: "The song is from the 1960s."
    tags: {class: date}
  - id: date-abbreviated
    read: "We meet again on Sept. 15."
    tags: {class: date}
  - id: unit-milligrams
    read: "The usual dose is 15 mg."
    tags: {class: unit}
  - id: unit-micrograms
    read: "Each patch holds 50 µg."
    tags: {class: unit}
  - id: unit-metres
    read: "The pool is 6.25 m wide."
    tags: {class: unit}
  - id: unit-speed
    read: "The limit here is 80 km/h."
    tags: {class: unit}
  - id: unit-below-zero
    read: "It fell to -12°C overnight."
    tags: {class: unit}
  - id: unit-storage
    read: "The drive holds 512 GB."
    tags: {class: unit}
  - id: unit-energy
    read: "The flat used 240 kWh last month."
    tags: {class: unit}
  - id: unit-millilitres
    read: "Give the child 2.5 mL twice a day."
    tags: {class: unit}
  - id: number-teen-or-ty
    read: "We ordered 14 chairs, and 40 came."
    tags: {class: number}
  - id: number-large
    read: "The town has 1,204,015 visitors a year."
    tags: {class: number}
  - id: number-decimal
    read: "The reading was 0.058."
    tags: {class: number}
  - id: number-negative
    read: "The answer is -20."
    tags: {class: number}
  - id: number-ordinal
    read: "She finished 112th in the race."
    tags: {class: number}
  - id: number-monarch
    read: "Henry VIII built the fort."
    tags: {class: number}
  - id: number-chapter
    read: "Turn to Chapter IX."
    tags: {class: number}
  - id: heteronym-read
    read: "She has read it, and I will read it tomorrow."
    tags: {class: heteronym}
  - id: heteronym-lead
    read: "They will lead us to the lead pipe."
    tags: {class: heteronym}
  - id: heteronym-wind
    read: "Please wind the clock before the wind drops."
    tags: {class: heteronym}
  - id: heteronym-record
    read: "We want to record a new record."
    tags: {class: heteronym}
  - id: heteronym-close
    read: "Stay close to me, and close the gate."
    tags: {class: heteronym}
  - id: heteronym-live
    read: "They live near a hall with live music."
    tags: {class: heteronym}
  - id: heteronym-tear
    read: "Do not tear the page."
    tags: {class: heteronym}
  - id: heteronym-doctor-drive
    read: "Dr. Patel lives on Maple Dr. near the school."
    tags: {class: heteronym}
  - id: heteronym-saint-street
    read: "St. Mary's is on Baker St. by the bank."
    tags: {class: heteronym}
  - id: name-niamh
    read: "Niamh will meet you in the lobby."
    tags: {class: name}
    pronunciations: {Niamh: /niːv/}
  - id: name-siobhan
    read: "This is Siobhan's desk."
    tags: {class: name}
    pronunciations: {Siobhan: shiv-AWN}
  - id: name-saoirse
    read: "Ask Saoirse for the key."
    tags: {class: name}
    pronunciations: {Saoirse: [SEER-shuh, SUR-shuh]}
  - id: name-joaquin
    read: "Joaquin called this morning."
    tags: {class: name}
    pronunciations: {Joaquin: wah-KEEN}
  - id: name-tadhg
    read: "Tadhg has the tickets."
    tags: {class: name}
    pronunciations: {Tadhg: /taɪɡ/}
  - id: name-worcester
    read: "Change trains at Worcester."
    tags: {class: name}
    pronunciations: {Worcester: /ˈwʊstər/}
  - id: name-bicester
    read: "The coach stops in Bicester."
    tags: {class: name}
    pronunciations: {Bicester: BISS-ter}
  - id: name-xarelto
    read: "Take Xarelto with your evening meal."
    tags: {class: name}
    pronunciations: {Xarelto: za-REL-toe}
  - id: name-omeprazole
    read: "The doctor prescribed omeprazole."
    tags: {class: name}
    pronunciations: {omeprazole: oh-MEP-ruh-zole}
  - id: name-hydroxyzine
    read: "The label says hydroxyzine, not hydralazine."
    tags: {class: name}
    pronunciations: {hydroxyzine: hy-DROK-sih-zeen, hydralazine: hy-DRAL-uh-zeen}
  - id: name-quinoa
    read: "The salad comes with quinoa."
    tags: {class: name}
    pronunciations: {quinoa: KEEN-wah}
  - id: name-dun-laoghaire
    read: "The ferry leaves from Dun Laoghaire."
    tags: {class: name}
    pronunciations: {Dun Laoghaire: dun LEER-ee}
