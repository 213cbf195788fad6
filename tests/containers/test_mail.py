import base64
import binascii
import io
import random
import tracemalloc
from email.message import EmailMessage

import pytest

from archiventory.containers import reading
from archiventory.containers.formats.mail import mbox, mime
from tests.containers.builders import noise, prose
from tests.containers.outcome import Outcome, reading_of

HEADER = b"From: a@example.org\nTo: b@example.org\nSubject: Files\nDate: Wed, 4 Mar 2015 06:06:07 +0100\n"
ENVELOPE = b"From a@example.org Wed Mar  4 05:06:07 2015\n"
FILES = {"a.bin": noise(500), "café en été.txt": prose(300), "empty": b""}


def eml_of(files):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "a@example.org", "b@example.org", "Files"
    message.set_content("The body.")
    message.add_alternative("<p>The body.", subtype="html")
    message.set_boundary("inner")
    for name, body in files.items():
        message.add_attachment(body, "application", "octet-stream", filename=name)
    message.set_boundary("outer")
    return message.as_bytes()


def multipart(*parts, kind=b"mixed", boundary=b"b", header=HEADER):
    inside = b"".join(b"--%b\n%b\n" % (boundary, part) for part in parts)
    return header + b"Content-Type: multipart/%b;\n\tboundary=%b\n\n%b--%b--\n" % (kind, boundary, inside, boundary)


def encoded(encoding, text):
    return multipart(b"Content-Type: image/png; name=f\nContent-Transfer-Encoding: %b\n\n%b" % (encoding, text))


def inside(outcome):
    return dict(list(outcome.files.items())[1:])


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("name", ["a.eml", "1425445567.M1P2"])
def test_attachments_are_members_and_the_body_is_not(name, line_end):
    outcome = Outcome(name, eml_of(FILES).replace(b"\n", line_end))
    assert (outcome.format, inside(outcome), outcome.trouble) == ("eml", FILES, [])
    assert outcome.facts[1]["declared_mime"] == "application/octet-stream"


@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        (b"filename=plain name.txt; size=1", "plain name.txt"),
        (b'FILENAME="a;\\"b\\".txt"', 'a;"b".txt'),
        (b'filename="=?iso-8859-1?Q?caf=E9?=\n =?utf-8?B?w6k=?=.txt"', "caféé.txt"),
        (b'filename="=?gb2312?B?6UY=?="', "镕"),
        (b'filename="=?no-such?Q?caf=E9?="', "caf\udce9"),
        (b"filename=plain; filename*=iso-8859-1'fr'caf%E9", "café"),
        (b"filename*0*=utf-8''caf%C3;\n filename*1*=%A9;\n filename*2=\".txt\"", "café.txt"),
        (b'filename*0="long "; filename*1="name"', "long name"),
        ('filename="café"'.encode(), "café"),
        (b'filename="/caf\xe9"', "caf\udce9"),
        (b"", "part-1"),
    ],
)
def test_names_are_decoded(parameters, name):
    outcome = Outcome("a.eml", multipart(b"Content-Disposition: attachment; %b\n\nx" % parameters))
    assert [member.key for member in outcome.members[1:]] == [name]


def test_inline_files_and_attached_messages_are_members():
    message = b"Subject: Short\nContent-Type: image/gif; name=deep.gif\n\nGIF"
    related = multipart(
        b"Content-Type: text/html\n\n<p>", b"Content-Type: image/png\n\nPNG", boundary=b"b2", header=b""
    )
    digest = multipart(b"\n" + message, kind=b"digest", boundary=b"d", header=b"")
    outcome = Outcome("a.eml", multipart(related, b"Content-Type: message/rfc822; name=Fwd\n\n" + message, digest))
    assert inside(outcome) == {
        "part-1": b"PNG",
        "Fwd": message,
        "Fwd/deep.gif": b"GIF",
        "part-3.eml": message,
        "part-3.eml/deep.gif": b"GIF",
    }
    assert not outcome.trouble


UUENCODED = b"begin 644 old.bin\n" + binascii.b2a_uu(noise(45)) + binascii.b2a_uu(b"end") + b"`\nend\n"


@pytest.mark.parametrize(
    ("encoding", "text", "body"),
    [
        (b"Base64 ", b"YQ==\nYg==\nY2Q=", b"abcd"),
        (b"base64", b"YW\nJj=", b"abc"),
        (b"quoted-printable", b"caf=E9=\n!", b"caf\xe9!"),
        (b"binary", b"\0\r\n--bb\n", b"\0\r\n--bb\n"),
        (b"x-uuencode", UUENCODED, noise(45) + b"end"),
    ],
)
def test_transfer_encodings_are_removed(encoding, text, body):
    outcome = Outcome("a.eml", encoded(encoding, text))
    assert (inside(outcome), outcome.trouble) == ({"f": body}, [])


@pytest.mark.parametrize(
    ("encoding", "text", "cause"),
    [
        (b"base64", b"YWJj*WJj", "base64 is damaged"),
        (b"base64", b"YWJjYW", "base64 is cut short"),
        (b"uuencode", UUENCODED[:-6], "uuencoding is cut short"),
        (b"rot13", b"nop", "encoding is unknown"),
    ],
)
def test_what_cannot_be_decoded_has_an_error(encoding, text, cause):
    member = Outcome("a.eml", encoded(encoding, text)).members[1]
    assert cause in member.notes[0][1] and member.payload.facts["truncated"]


def test_a_file_in_the_text_of_an_old_message_is_found():
    outcome = Outcome("a.eml", HEADER + b"\nWe\nbegin 100 days\nlate.\n" + UUENCODED + b"Bye\n")
    assert (inside(outcome), outcome.trouble) == ({"old.bin": noise(45) + b"end"}, [])


def test_a_wrong_boundary_is_an_error():
    assert "boundary is missing" in Outcome("a.eml", multipart(b"\nx").replace(b"=b", b"=c")).errors[0]


def test_a_header_that_a_bounce_returns_is_no_error():
    returned = b"Content-Type: message/rfc822\n\n" + HEADER + b"Content-Type: multipart/mixed; boundary=x\n\n"
    outcome = Outcome("a.eml", multipart(returned))
    assert (outcome.errors, len(outcome.warnings)) == ([], 1)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        (b"4 Mar 2015 05:06:07 -0000", "2015-03-04T05:06:07Z"),
        (b"Tue, 4 Mar 1969 00:06:07 EST", "1969-03-04T05:06:07Z"),
        (b"4 Mar 2015 05:06:07", "2015-03-04T05:06:07"),
        (b"4 Mar 99999 05:06:07", ""),
        (b"soon", ""),
    ],
)
def test_a_date_has_a_zone_only_if_the_message_gives_one(text, date):
    assert Outcome("a.mbox", ENVELOPE + b"Date: %b\n\n" % text).facts[1].get("date", "") == date


def test_endless_nesting_ends():
    levels = b"".join(b"Content-Type: multipart/mixed; boundary=%d.\n\n--%d.\n" % (n, n) for n in range(2000))
    assert "nested over" in Outcome("a.eml", HEADER + levels).errors[0]


@pytest.mark.parametrize(
    "text",
    [
        b"From here on, nothing is mail.\nNote: at all\n\n",
        b"From Monday Mar  4 05:06 we are shut.\n\nSorry.",
        b"Date: Wed, 4 Mar 2015 05:06:07 GMT\r\nServer: x\r\nMIME-Version: 1.0\r\nContent-Type: image/gif\r\n\r\nGIF",
        b"Content-Type: application/warc-fields\r\nfrom: a@example.org\r\nsoftware: x\r\n\r\n",
        b"Date: Wed, 04 Mar 2015\nSource: x\nMaintainer: a@example.org\nDescription: y\n z\n\n",
        b"To: whom it may concern\n\nFrom: me\nSubject: this\n",
        multipart(
            b"Content-Type: image/png\n\nPNG", kind=b"related", header=b"From: <Saved by Blink>\nSubject: x\nDate: y\n"
        ),
    ],
)
def test_other_text_is_no_mail(text):
    outcome = Outcome("a.txt", text)
    assert (outcome.format, outcome.identifiers, outcome.trouble) == ("file", ["a.txt"], [])


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_mailbox_gives_its_messages_and_their_attachments(line_end):
    first = HEADER + b"\nFrom the start\n\nFrom then on\nNote: x\n>From a quote\n"
    quoted = first.replace(b"\n>From", b"\n>>From").replace(b"\nFrom the s", b"\n>From the s")
    data = ENVELOPE + quoted + b"\nFrom - \n" + eml_of(FILES) + ENVELOPE + HEADER + b"\n"
    outcome = Outcome("Inbox", data.replace(b"\n", line_end))
    messages = {"1.eml": first, "2.eml": eml_of(FILES), "3.eml": HEADER}
    assert inside(outcome) == {key: body.replace(b"\n", line_end) for key, body in messages.items()} | {
        f"2.eml/{name}": body for name, body in FILES.items()
    }
    assert (outcome.format, outcome.trouble, outcome.facts[1]["date"]) == ("mbox", [], "2015-03-04T05:06:07Z")


def test_a_mailbox_without_its_first_line_is_read():
    outcome = Outcome("a.mbox", HEADER + b"\nx\n\n" + ENVELOPE + HEADER)
    assert (list(inside(outcome)), len(outcome.warnings)) == (["1.eml", "2.eml"], 1)


@pytest.mark.parametrize("chunk_bytes", [97, 128, 211])
def test_the_edges_of_chunks_change_nothing(monkeypatch, chunk_bytes):
    data = b"".join(ENVELOPE + eml_of({"f": noise(size)}) + b"\n" for size in range(200, 230))
    whole = Outcome("a.mbox", data).files
    for module in mbox, mime:
        monkeypatch.setattr(module, "CHUNK_BYTES", chunk_bytes)
    assert Outcome("a.mbox", data).files == whole and len(whole) == 61


def test_a_big_mailbox_is_not_held_in_memory(monkeypatch):
    monkeypatch.setattr(reading, "MEMORY_BYTES", 1000)
    message = ENVELOPE + HEADER + b"\n" + prose(100_000) + b"\n\n"
    stream = io.BytesIO(message * 150)
    tracemalloc.start()
    count = sum(1 for _ in reading_of("a.mbox", stream))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 151 and peak < 8 << 20


def test_a_big_message_is_read_as_a_stream(monkeypatch):
    monkeypatch.setattr(reading, "MEMORY_BYTES", 1000)
    body = noise(57) * 40_000
    data = encoded(b"base64", (base64.b64encode(noise(57)) + b"\n") * 40_000)
    member, _ = reading_of("a.eml", io.BytesIO(data))
    assert member.payload.content.read() == body and not member.notes


@pytest.mark.parametrize(("name", "envelope"), [("a.eml", b""), ("a.mbox", ENVELOPE)])
def test_no_cut_loses_an_attachment_in_silence(name, envelope):
    data = envelope + eml_of(FILES)
    for size in range(data.index(b"multipart/") + 10, len(data), 3):
        outcome = Outcome(name, data[:size])
        assert outcome.trouble or set(FILES.values()) <= set(outcome.bodies), size
        for member in outcome.members:
            if member.key in FILES and not member.notes:
                assert member.payload.content.read() == FILES[member.key], size


def test_a_byte_that_is_no_base64_is_noticed_and_no_change_stops_the_reader():
    data, chance = ENVELOPE + eml_of(FILES), random.Random(0)
    start = data.index(base64.b64encode(FILES["a.bin"][:30]))
    for at in chance.sample(range(len(data)), 300):
        outcome = Outcome("a.mbox", data[:at] + bytes([chance.randrange(128, 256)]) + data[at + 1 :])
        assert outcome.errors or not start <= at < start + 670, at
