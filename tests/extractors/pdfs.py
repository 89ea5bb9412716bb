"""PDF files made to order."""

import zlib


def pdf(*pages, title="", trailer=b""):
    """Each page is a line of text, or the bytes of a content stream."""
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    kids = b" ".join(b"%d 0 R" % (4 + 2 * index) for index in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(pages)),
        b"<</Title<%b>>>" % ("\ufeff" + title).encode("utf-16-be").hex().encode(),
    ]
    for page in pages:
        content = zlib.compress(page if isinstance(page, bytes) else shown(page), 1)
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F %b>>>>/Contents %d 0 R>>"
            % (font, len(objects) + 2),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(content), content),
        ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%%PDF-1.4\n%btrailer\n<</Root 1 0 R/Info 3 0 R%b>>\n%%%%EOF" % (body, trailer)


def shown(text):
    return b"BT /F 12 Tf 50 700 Td (%b) Tj ET\n" % text.encode()
