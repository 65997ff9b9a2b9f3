"""Reads an explanation's page."""

from base64 import b64decode
from xml.etree import ElementTree

from bs4 import BeautifulSoup


def drawings(html):
    sources = [image["src"] for image in BeautifulSoup(html, "html.parser").find_all("img")]
    return [b64decode(source.partition(",")[2]).decode() for source in sources]


def drawn_texts(html):
    """Return the texts of all the pictures, each of which must be well-formed."""
    return {text for svg in drawings(html) for text in ElementTree.fromstring(svg).itertext()}


def cards(html):
    return {card.h2.text: card for card in BeautifulSoup(html, "html.parser").find_all("section")}


def lead(html):
    return BeautifulSoup(html, "html.parser").header.text
