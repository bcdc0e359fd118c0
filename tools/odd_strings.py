"""Seeded strings that are hard on a tokeniser: many scripts, marks, spaces and special tokens."""

from __future__ import annotations

import random
import unicodedata

SENTENCES = [
    "It was late when the train pulled in, and Maria didn't see her brother; I DO NOT know why.",
    "def fibonacci(n):\n    if n < 2:\n\treturn n  # $1,234.56 at 3:45 p.m.\r\n\r\n",
    "Über den Wolken, sagte Zoë; İstanbul'da ılık ŉ straße ǅ ﬁne Å Ω ẛ̣",
    "Tiếng Việt có nhiều dấu: người, được, Nguyễn",
    "Москва — столица России. ΟΔΥΣΣΕΥΣ, ᾀ και ῷ",
    "吾輩は猫である。名前はまだ無い。ｶﾞｷﾞ ＡＢＣ１２３ 﨑 𠮷野家",
    "다람쥐 헌 쳇바퀴에 타고파 각 ㄱㅏ",
    "مَرْحَبًا بالعالم ١٢٣ שָׁלוֹם עוֹלָם",
    "नमस्ते दुनिया क़ि ৩ বোঝা தமிழ் கொ สวัสดีน้ำ བོད་ཀཱི",
    "I love it 😀🎉 👩‍👩‍👧 🇯🇵 ½ + ٣ = Ⅻ² ≠ ㈱",
    "pneumonoultramicroscopicsilicovolcanoconiosis" * 3,
]

FRAGMENTS = [
    *"'s 't 're 've 'm 'll 'd 'S 'LL 'ſ 'l ' '' ’s n't the The 007 1.5 12345 ... ## _ ▁ $0".split(),
    *" \t\n\r\v\f\0\x1c\x1f\x7f\x85\xa0\xad\u180e\u2003\u200b\u2028\u3000\ufeff\ufffd",
    *"\u0301\u0323\u0327\u0338\u0344\u0345\u05b0\u0f73\u1161\u11a8\u3099",
    *[" "] * 12,
    "\r\n",
]


def odd_string(rng: random.Random, specials: list[str]) -> str:
    def part() -> str:
        kind = rng.random()
        if kind < 0.06 and specials:
            return rng.choice(specials)[: rng.choice([None, None, None, -1])]
        if kind < 0.45:
            return rng.choice(FRAGMENTS) * rng.choice([1, 1, 1, 2, 3, 9])
        if kind < 0.75:
            source = rng.choice(SENTENCES)
            start = rng.randrange(len(source))
            piece = source[start : start + rng.randrange(rng.choice([20, 20, 140]))]
            return unicodedata.normalize("NFD", piece) if rng.random() < 0.3 else piece
        code = rng.randrange(rng.choice([0x80, 0x800, 0x3400, 0x20000, 0x110000]))
        return "" if 0xD800 <= code < 0xE000 else chr(code)

    return "".join(part() for _ in range(rng.randrange(25)))


def odd_strings(count: int, specials: list[str]) -> list[str]:
    rng = random.Random(1)
    return [odd_string(rng, specials) for _ in range(count)]
