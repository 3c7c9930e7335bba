"""How to make each sound, in a learner's words."""

PHONE_TIPS = {
    "AA": "Open your mouth wide and keep your tongue low, as in 'father'.",
    "AE": "Drop your jaw and spread your lips, as in 'cat'.",
    "AH": "Keep it short, with your mouth relaxed, as in 'cup'.",
    "AO": "Round your lips and keep your tongue low and back, as in 'law'.",
    "AW": "Start with an open mouth and finish with round lips, as in 'now'.",
    "AY": "Start with an open mouth and glide up towards 'ee', as in 'my'.",
    "B": "Close your lips and use your voice, with no puff of air.",
    "CH": "Start from 't' and release into 'sh', with your lips pushed forward.",
    "D": "Tap the ridge behind your top teeth and use your voice.",
    "DH": "Put your tongue tip between your teeth and use your voice, as in 'this'.",
    "EH": "Open your mouth halfway and keep it short, as in 'bed'.",
    "ER": "Hold your tongue in the middle of your mouth, touching nothing, as in 'bird'.",
    "EY": "Start at 'e' and glide up towards 'ee', as in 'day'.",
    "F": "Rest your top teeth on your lower lip and blow.",
    "G": "Lift the back of your tongue and use your voice, with no puff of air.",
    "HH": "Just breathe out, with no rasp in your throat.",
    "IH": "Keep it short and relaxed, as in 'ship', not 'sheep'.",
    "IY": "Smile and hold it, as in 'sheep', not 'ship'.",
    "JH": "Say 'ch' with your voice on, as in 'jam'.",
    "K": "Lift the back of your tongue and release it with a puff of air.",
    "L": "Touch the ridge behind your top teeth and let the air go round your tongue.",
    "M": "Close your lips and hum.",
    "N": "Touch the ridge behind your top teeth with your tongue tip, and hum.",
    "NG": "Lift the back of your tongue and hum, as in 'sing'.",
    "OW": "Round your lips more as the sound goes on, as in 'go'.",
    "OY": "Start with round lips and glide towards 'ee', as in 'boy'.",
    "P": "Close your lips and release them with a puff of air.",
    "R": "Pull your tongue back so that it touches nothing, and round your lips a little.",
    "S": "Hiss with your tongue close behind your top teeth, with no voice.",
    "SH": "Push your lips forward and pull your tongue back, as in 'shoe'.",
    "T": "Tap the ridge behind your top teeth, with a puff of air.",
    "TH": "Put your tongue tip between your teeth and blow gently.",
    "UH": "Keep it short, with your lips only a little round, as in 'book'.",
    "UW": "Round your lips tightly and hold it, as in 'food'.",
    "V": "Rest your top teeth on your lower lip and use your voice.",
    "W": "Round your lips, and keep your teeth off them.",
    "Y": "Start from 'ee' and glide into the next sound, as in 'yes'.",
    "Z": "Say 's' with your voice on: feel your throat buzz.",
    "ZH": "Say 'sh' with your voice on, as in 'measure'.",
}
SCHWA_TIP = "Keep it very short and weak, like the start of 'about'."
DROPPED_TIP = "Slow down and say every sound."
ADDED_TIP = "Go straight from one sound to the next, with nothing between."
ADDED_AT_END_TIP = "Stop on the last sound, with nothing after it."
ADDED_AT_START_TIP = "Start cleanly on the first sound."
STRESS_TIP = "Make the stressed syllable longer, louder and higher than the others."
