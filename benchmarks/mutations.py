"""Damage of the kinds that files suffer, and of the kinds that trip parsers."""

import io
import re
import zipfile

NUMBERS = [
    "0",
    "-1",
    "1",
    "255",
    "65536",
    "2147483648",
    "9" * 20,
    "1e308",
    "1e-308",
    "0.000001",
    "nan",
    "inf",
    "",
]
TOKENS = [
    *"\0\n\r\t\"',;:<>&#/\\(){}[]",
    *[
        "../",
        "->",
        " not ",
        " or ",
        "\ufeff",
        "µ",
        "<![CDATA[",
        "&#0;",
        "\\ud800",
        "null",
        "x2",
        "(" * 300,
        "[" * 3000,
    ],
]
WORDS = [
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"\0\0\0\x80",
    b"\1\0",
    b"\xff\x7f",
    b"\0\x80",
]
HEAD_BYTES = 2000


def mutate(content, random):
    """One to three changes. Half of the time they are made inside a zip's member or a UTF-16 text."""
    if content.startswith(b"PK\3\4") and random.random() < 0.5:
        return _mutate_member(content, random)
    if content.startswith(b"\xff\xfe") and random.random() < 0.5:
        return mutate(content.decode("utf-16").encode(), random).decode(errors="replace").encode("utf-16")
    for _ in range(random.choice([1, 1, 2, 3])):
        content = _change(content, random)
    return content


def _mutate_member(content, random):
    source = zipfile.ZipFile(io.BytesIO(content))
    chosen = random.choice(source.namelist())
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            member = source.read(name)
            archive.writestr(name, mutate(member, random) if name == chosen else member)
    return buffer.getvalue()


def _change(content, random):
    # Most of a recording is samples, and most of what a reader has to decide is in its head.
    start = random.randrange(min(len(content), random.choice([200, HEAD_BYTES, len(content)])) + 1)
    end = start + random.choice([1, 2, 8, 64, 1024])
    before, piece, after = content[:start], content[start:end], content[end:]
    match random.randrange(10):
        case 0:
            return before
        case 1:
            return before + after
        case 2:
            return before + piece * random.choice([2, 3, 200]) + after
        case 3:
            return before + random.randbytes(len(piece)) + after
        case 4:
            return (
                before + bytes(byte ^ 1 << random.randrange(8) for byte in piece[:1]) + content[start + 1 :]
            )
        case 5:
            word = random.choice(WORDS)
            return before + word + content[start + len(word) :]
        case 6:
            return before + random.choice(TOKENS).encode() + content[start:]
        case 7:
            lines = content.split(b"\n")
            lines.insert(random.randrange(len(lines)), lines.pop(before.count(b"\n")))
            return b"\n".join(lines)
        case _:
            number = random.choice(NUMBERS).encode()
            fixed_width = random.random() < 0.3

            def replace(old):
                return number.ljust(len(old[0]))[: len(old[0])] if fixed_width else number

            return before + re.sub(
                rb"\d+(\.\d+)? *" if fixed_width else rb"\d+(\.\d+)?", replace, content[start:], count=1
            )
