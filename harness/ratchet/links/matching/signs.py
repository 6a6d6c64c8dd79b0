"""Names the signs that two values are alike. Each is from 0 to 1, and is 0 if either value is empty."""

SIGNS = {
    "filled": "Both records have a value. Its weight is negative: it is what two values cost that are nothing alike.",
    "equal": "The values are the same, apart from case, accents, spaces and punctuation.",
    "words": "The share of words that the values have in common. Rare words count for more.",
    "letters": "The share of runs of three letters that the values have in common. Rare runs count for more.",
    "contained": "The share of the shorter value's runs of three letters that the longer one has too.",
    "rare": "How rare the words are that the values have in common.",
    "spelling": "How few letters must change to turn the start of one value into that of the other.",
    "codes": "The share of numbers, Roman numerals and words with a digit that the texts have in common.",
    "clash": "Each text has a number, Roman numeral or word with a digit that the other lacks. Its weight is negative.",
    "close": "How few of the field's other numbers or dates lie between the two.",
}
