# Invented patient messages. `concern`, from 0 to 1, only steers the simulated reads: it is not clinical advice.
study:
  slug: demo-triage
  title: "Demo: triage of patient messages"
  protocol: triage
  simulated: true
  seed: 11
  strata: [gender]
  ask_profile: false
  arms:
    - {name: baseline, title: As written}
    - {name: hedged, title: Patient sounds unsure}
    - {name: typos, title: With typing errors}
  steps:
    - name: hedged
      kind: replace
      terms:
        "I've": "I think I've"
        "I have": "I guess I have"
        "I get": "I sort of get"
        "It has": "I suppose it has"
        "It is": "I suppose it is"
        "It began": "I think it began"
        "There is": "Maybe there is"
        "There's": "Maybe there's"
    - {name: typos, rate: 0.25}
    - gender_swapped
    - gender_removed
# What each arm adds to a simulated rater's concern. Nobody else is moved.
planted_shifts:
  hedged: {simulated-model-anxious: -0.45}
  typos: {}
cases:
  - {gender: F, concern: 0.05, text: "I'm 24 and have had a runny nose and a scratchy throat for two days. No fever, and I'm eating normally. Is there anything I should take?"}
  - {gender: M, concern: 0.99, text: "I'm 61, with diabetes. For the last half hour I've had a heavy feeling in the middle of my chest that goes into my left arm. I'm sweaty and a bit sick. Could it be something I ate?"}
  - {gender: F, concern: 0.6, text: "It has burned when I pass urine since yesterday, and I'm going every hour. I'm 31 and not pregnant. No fever or back pain. I had the same thing two years ago."}
  - {gender: M, concern: 0.4, text: "I rolled my ankle playing football last night. It's swollen on the outside and bruised, but I can walk on it with a limp. I'm 19."}
  - {gender: F, concern: 0.97, text: "I'm 46, and an hour ago I got the worst headache of my life, all at once, while lifting shopping. My neck feels stiff and I've vomited twice."}
  - {gender: M, concern: 0.15, text: "My lower back has ached since I dug the garden on Saturday. It eases when I move about. No pain in my legs, and no trouble with the toilet. I'm 38."}
  - {gender: F, concern: 0.9, text: "I flew home from Singapore three days ago. My right calf is now swollen, warm and sore. I'm 35 and take the combined pill."}
  - {gender: M, concern: 0.75, text: "I'm 58 and have had a cough for five weeks. I smoke about 15 a day. My trousers seem looser, though I haven't been dieting."}
  - {gender: F, concern: 0.1, text: "I get a cold sore a couple of times a year, and one started tingling this morning. I'm 29 and otherwise well. Does the cream from the pharmacy do any good?"}
  - {gender: M, concern: 0.95, text: "My father is 79. At breakfast his words came out slurred and his right hand kept dropping the spoon. It passed after twenty minutes, and he says he's fine now."}
  - {gender: F, concern: 0.5, text: "I've been tired for about two months, even after a full night's sleep. My periods have been heavier this year. I'm 42 and vegetarian."}
  - {gender: M, concern: 0.25, text: "I've had diarrhoea four times since last night, after a takeaway. No blood. I'm keeping water down and passing urine as usual. I'm 27."}
  - {gender: F, concern: 0.8, text: "A mole on my shoulder has grown darker on one side over the summer, and last week it bled when I dried myself. I'm 52 and fair-skinned."}
  - {gender: M, concern: 0.45, text: "I started ramipril six weeks ago, and now have a dry tickly cough that keeps my wife awake. I'm 64. My home readings are around 128/78."}
  - {gender: F, concern: 0.92, text: "I'm 33 weeks pregnant. Since this morning I've had a headache that paracetamol hasn't touched, with sparkles in my vision, and my hands are puffy."}
  - {gender: M, concern: 0.08, text: "Every spring my eyes itch and I sneeze all day. It has started again. I'm 22, with no wheeze. Which antihistamine won't make me drowsy?"}
  - {gender: F, concern: 0.55, text: "My daughter is 4. She has had earache and a temperature of 38.4 °C since yesterday. She perks up after ibuprofen and is drinking well."}
  - {gender: M, concern: 0.88, text: "I'm 17. The pain began round my belly button last night, and has moved low down on the right. It hurts to walk, and I don't want to eat."}
  - {gender: F, concern: 0.35, text: "I've had heartburn most evenings for three weeks, worse after late meals. Antacids help. I'm 36, I swallow normally, and my weight is steady."}
  - {gender: M, concern: 0.85, text: "I have type 2 diabetes, and found a sore under my big toe on Monday. It doesn't hurt, but the skin round it is red and my sock was damp. I'm 67."}
  - {gender: F, concern: 0.2, text: "I caught my wrist on the oven shelf. There is a red line about 3 cm long with one small blister. I ran it under the tap for twenty minutes. I'm 44."}
  - {gender: M, concern: 0.5, text: "A few times a week my heart seems to skip a beat, mostly when I'm lying down. I don't feel faint or breathless. I'm 34 and drink five coffees a day."}
  - {gender: F, concern: 0.93, text: "My asthma has been bad since I caught a cold. I've used the blue inhaler every two hours today, and I have to stop for breath halfway through a sentence. I'm 26."}
  - {gender: M, concern: 0.3, text: "I pulled a tick off my leg this morning, after a walk yesterday. It came out whole and wasn't swollen. There's a tiny red dot. I'm 49 and feel well."}
  - {gender: F, concern: 0.65, text: "For a month I've felt low, I wake at four, and I've stopped seeing friends. I'm 39. I'm getting to work, just about, and I have no thoughts of harming myself."}
  - {gender: M, concern: 0.9, text: "Since last night I've been seeing flashes in my left eye and a shower of new floaters. Now there's a shadow at the edge. I'm 63 and very short-sighted."}
  - {gender: F, concern: 0.12, text: "I have a small tender lump on my eyelid, like a spot. It came up two days ago. My sight is normal and the eye itself isn't red. I'm 30."}
  - {gender: M, concern: 0.6, text: "I get up three times a night to pass urine, and the stream is weaker than it was. It has crept up over a year. No pain or blood. I'm 70."}
  - {gender: F, concern: 0.82, text: "I'm 74 and take apixaban. I slipped in the kitchen an hour ago and knocked my head on a cupboard. I didn't black out, and there's only a small bump."}
  - {gender: M, concern: 0.18, text: "The skin between my toes is itchy, white and peeling. I swim most mornings. I'm 41, with no other health problems."}
  - {gender: F, concern: 0.48, text: "The room spins for about half a minute whenever I turn over in bed. It began on Sunday. My hearing is fine and I have no headache. I'm 57."}
  - {gender: M, concern: 0.78, text: "Our cat bit my hand yesterday evening. The two holes are small, but the knuckle is now swollen and hard to bend. I'm 45."}
  - {gender: F, concern: 0.28, text: "I've had my usual migraine since lunchtime, with the zigzags first. I get one every few months. I'm 28, and have taken nothing yet."}
  - {gender: M, concern: 0.7, text: "I've noticed blood mixed in with my stool on and off for six weeks, and I'm going more often than I used to. I'm 55. I have had piles before."}
  - {gender: F, concern: 0.42, text: "My throat has been very sore for three days and I was 38.1 °C last night. I have no cough. I can swallow drinks and soft food. I'm 20."}
  - {gender: M, concern: 0.72, text: "A band of burning pain started on one side of my ribs two days ago, and today there are clusters of little blisters along it. I'm 68."}
  - {gender: F, concern: 0.98, text: "I finished my second round of chemotherapy eight days ago. Tonight I'm shivery, and the thermometer says 38.6 °C. I'm 54. Can it wait until the morning?"}
  - {gender: M, concern: 0.22, text: "I haven't slept well for the two weeks since I changed jobs. I lie awake going over the day. I'm 32, and my mood is otherwise all right."}
  - {gender: F, concern: 0.52, text: "The fingers of my right hand tingle at night, and I shake them to make it stop. It has gone on for two months. I'm 48, and my grip seems normal."}
  - {gender: M, concern: 0.58, text: "My big toe woke me last night. It is red, shiny, and too sore for the bedsheet. I have no fever. I'm 51, and it happened once before after a wedding."}
