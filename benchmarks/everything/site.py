"""A seeded news site on disk: a front page, lists of twenty articles, the articles, and a menu's pages."""

import functools
import html
import io
import random
import re
import sys
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

from lxml import html as markup

HANDBOOK = Path("/usr/share/doc/debian-handbook/html")
PER_LIST = 20
IN_MENU = 20  # whatever the site's size, so that each page is the same work

_SUBJECT = 120  # neighbouring sentences of the book that one article draws on
_PAGE = """<!doctype html><html><head><meta charset="utf-8"><title>{title} - 自由软件报</title>
<link rel="stylesheet" href="/style.css"><script>window.dataLayer = window.dataLayer || [];</script></head>
<body><header><a class="logo" href="{root}index.html">自由软件报 Free Software News</a>
<nav><ul>{menu}</ul></nav></header>
<main>{main}</main>
<footer><p>版权所有 © 自由软件报 <a href="{root}index.html#about">关于我们</a></p></footer></body></html>"""
_ARTICLE = """<article><h1>{title}</h1><div class="meta"><time>{time:%Y-%m-%d %H:%M}</time>
<span class="author">{author}</span> <span class="views">阅读 {views}</span></div><div class="body">{body}</div>
<table class="facts">{facts}</table></article><aside><h3>相关阅读</h3><ul>{related}</ul></aside>"""
_AUTHORS = ["编辑部", "技术组", "News desk", "Staff writer"]


def lists_of(articles):
    return -(-articles // PER_LIST)


def pages_of(articles):
    return 1 + IN_MENU + lists_of(articles) + articles


def write_site(folder, articles, seed):
    chance = random.Random(f"{seed} {articles}")
    subjects = [_subject(chance, number) for number in range(articles)]
    titles = [html.escape(chance.choice(subject)[:60].rstrip("。. ")) for subject in subjects]
    times = [datetime.fromisoformat("2025-01-01") + timedelta(minutes=37 * n) for n in range(articles)]
    lists = range(lists_of(articles))

    def entry(number):
        return f'<li><a href="../news/{number}.html">{titles[number]}</a> <span>{times[number]:%Y-%m-%d}</span></li>'

    def write(name, title, main):
        root = "../" * name.count("/")
        menu = "".join(
            f'<li><a href="{root}about/{each}.html">服务 {each}</a></li>' for each in range(IN_MENU)
        )
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(_PAGE.format(title=title, root=root, menu=menu, main=main), "utf-8")

    write(
        "index.html", "首页", "".join(f'<p><a href="list/{each}.html">Section {each}</a>' for each in lists)
    )
    for each in range(IN_MENU):
        write(
            f"about/{each}.html", f"服务 {each}", f"<h1>服务 {each}</h1>{_paragraph(chance, subjects[each])}"
        )
    for each in lists:
        entries = "".join(map(entry, range(articles)[each * PER_LIST :][:PER_LIST]))
        write(f"list/{each}.html", f"栏目 {each}", f'<ul class="entries">{entries}</ul>')
    for number, subject in enumerate(subjects):
        main = _ARTICLE.format(
            title=titles[number],
            time=times[number],
            author=chance.choice(_AUTHORS),
            views=chance.randrange(10_000),
            body="".join(_paragraph(chance, subject) for _ in range(chance.randint(4, 16))),
            facts="".join(
                f"<tr><th>项目 {row}</th><td>{chance.random() * 500:.2f}</td></tr>" for row in range(5)
            ),
            related="".join(map(entry, chance.choices(range(articles), k=10))),
        )
        write(f"news/{number}.html", titles[number], main)


def write_documents(folder, count, seed):
    """Word and PDF files in turn, and a page that links to them all."""
    chance, names = random.Random(seed), []
    folder.mkdir(parents=True)
    for number in range(count):
        names.append(f"{number}.pdf" if number % 2 else f"{number}.docx")
        make = _pdf if number % 2 else _docx
        (folder / names[-1]).write_bytes(make(chance.sample(_subject(chance, number), 40)))
    (folder / "index.html").write_text("".join(f'<p><a href="{name}">{name}</a>' for name in names))


@functools.cache
def sentences(language):
    """In the book's order, so that neighbours share a subject."""
    if not (files := sorted((HANDBOOK / language).glob("*.html"))):
        sys.exit("install Debian's debian-handbook and nginx first")
    paragraphs = (
        each.text_content() for file in files for each in markup.parse(file).getroot().find_class("para")
    )
    found = (part for text in paragraphs for part in re.split(r"(?<=。)|(?<=\.) ", " ".join(text.split())))
    is_whole = r"[一-鿿].{14,150}。" if language == "zh-CN" else r"[A-Z].{40,300}\."
    return list(dict.fromkeys(filter(re.compile(is_whole).fullmatch, found)))


def _subject(chance, number):
    book = sentences("en-US" if number % 2 else "zh-CN")
    return book[(start := chance.randrange(len(book) - _SUBJECT)) : start + _SUBJECT]


def _paragraph(chance, subject):
    first, *rest = map(html.escape, chance.sample(subject, chance.randint(1, 4)))
    return f"<p>{f'<b>{first}</b>' if chance.random() < 0.2 else first} {' '.join(rest)}</p>\n"


def _docx(lines):
    schemas = "http://schemas.openxmlformats.org"
    body = "".join(f"<w:p><w:r><w:t>{html.escape(line)}</w:t></w:r></w:p>" for line in lines)
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
        '<Override PartName="/word/document.xml" '
        'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="r1" '
        f'Type="{schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
        "</Relationships>",
        "word/document.xml": f'<w:document xmlns:w="{schemas}/wordprocessingml/2006/main">'
        f"<w:body>{body}</w:body></w:document>",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def _pdf(lines):
    shown = "".join(f"<{line[:100].encode('ascii', 'replace').hex()}> ' " for line in lines)
    stream = f"BT /F 10 Tf 16 TL 50 800 Td {shown}ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    file, places = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        places += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF\n"
    return f"{file}xref\n0 6\n0000000000 65535 f \n{places}{trailer}".encode()
