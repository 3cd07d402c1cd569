"""The tables of a collection's database."""

OLD_INDEX = ".kerasocr-index"  # marks a folder of version 0.3, which has no database

# The ids of a page's items and passages start at the page's id shifted by this many bits, so the
# rows of a page lie together and in reading order.
PAGE_BITS = 20

SCHEMA = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,  -- relative to the folder, or a URL; in bytes, as names may be
    given BLOB NOT NULL,  -- the path as the command line gave it
    name TEXT NOT NULL,  -- the file's name in lower case, for sorting and filtering
    stem BLOB NOT NULL,  -- of its result files
    stamp TEXT,  -- JSON: what its reading was made from. NULL if it has not been read
    revision INTEGER NOT NULL DEFAULT 0  -- counts its readings and edits
);
CREATE INDEX sources_by_name ON sources (name, path);

CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL REFERENCES sources,
    number INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    unit TEXT NOT NULL,
    rotation INTEGER NOT NULL,
    template TEXT,
    items INTEGER NOT NULL DEFAULT 0,
    checked INTEGER NOT NULL DEFAULT 0,
    UNIQUE (source, number)
);

-- The text as it stands, with the edits applied.
CREATE TABLE items (
    id INTEGER PRIMARY KEY,
    page INTEGER AS (id >> {PAGE_BITS}),
    name TEXT NOT NULL,  -- the id by which edits know it
    confidence REAL NOT NULL,
    checked INTEGER NOT NULL,
    field TEXT,
    record TEXT NOT NULL  -- as in JSON Lines
);
CREATE INDEX items_by_doubt ON items (confidence) WHERE NOT checked;
CREATE INDEX items_by_field ON items (field, checked, confidence) WHERE field IS NOT NULL;

-- The model's own reading of each page that has edits. For other pages, `items` is that reading.
CREATE TABLE readings (page INTEGER PRIMARY KEY REFERENCES pages, records TEXT NOT NULL);

-- No row is ever deleted, even if a new version of the source has fewer pages.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    source INTEGER NOT NULL REFERENCES sources,
    number INTEGER NOT NULL,
    time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    undone INTEGER NOT NULL DEFAULT 0,
    record TEXT NOT NULL
);
CREATE INDEX edits_by_page ON edits (source, number);

CREATE TABLE result_files (
    source INTEGER NOT NULL REFERENCES sources,
    format TEXT NOT NULL,
    options TEXT NOT NULL,  -- JSON
    revision INTEGER NOT NULL,  -- of the source, when the file was written
    checksum INTEGER,  -- of the file as it was written. NULL while it is being written
    PRIMARY KEY (source, format)
) WITHOUT ROWID;

-- Runs of items that may be read as one phrase, and their index. See index.py.
CREATE TABLE passages (id INTEGER PRIMARY KEY, positions TEXT NOT NULL, words TEXT NOT NULL);
CREATE VIRTUAL TABLE passages_index USING fts5 (
    words, content = passages, content_rowid = id, columnsize = 0, tokenize = ascii
);

-- Every word that a passage has ever had, and its index.
CREATE TABLE vocabulary (id INTEGER PRIMARY KEY, word TEXT NOT NULL UNIQUE);
CREATE VIRTUAL TABLE vocabulary_index USING fts5 (
    word, content = vocabulary, content_rowid = id, columnsize = 0,
    tokenize = 'trigram case_sensitive 1'
);
"""


def rows_of(page: int) -> tuple[int, int]:
    """The first and last id that a row of the page may have."""
    return page << PAGE_BITS, ((page + 1) << PAGE_BITS) - 1
