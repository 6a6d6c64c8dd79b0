"""Names the signs that two values are alike. Each is from 0 to 1, and is 0 if either value is empty."""

SIGNS = {
    "filled": "Both records have a value. Its weight is negative: it is what two values cost that are nothing alike.",
    "equal": "The values are the same, apart from case, accents, spaces and punctuation.",
    "words": "The share of words that the values have in common. Rare words count for more.",
    "letters": "The share of runs of three letters that the values have in common. Rare runs count for more.",
    "contained": "The share of the shorter value's runs of three letters that the longer one has too.",
    "spelling": "How few letters must change to turn the start of one value into that of the other.",
    "codes": "The share of numbers that the texts have in common, such as the 5 of PGI5BK. III is read as 3.",
    "clash": "Each text has a number that the other lacks, or they differ in a number alone. Its weight is negative.",
    "close": "How few of the field's other numbers or dates lie between the two.",
}
