"""The table of signals: sorted by any column, filtered by words, with a selection that stays."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from PyQt5.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, Qt, pyqtSignal
from PyQt5.QtWidgets import QTableView

from mstff import units
from mstff.errors import InputError
from mstff.gui import style
from mstff.live.signal_list import SignalList
from mstff.records import Record

MAX_COLUMN_PX = 320  # only a user's very long name is cut short


class Column(NamedTuple):
    """`word` names it in a filter, and `field` is the record's."""

    title: str
    word: str
    field: str
    text: Callable[[Record], str]


COLUMNS = (
    Column("Id", "id", "id", lambda r: str(r.id)),
    Column("Start", "start", "start_s", lambda r: f"{r.start_s:.3f} s"),
    Column("Length", "length", "duration_s", lambda r: units.duration(r.duration_s)),
    Column("Centre", "freq", "center_hz", lambda r: units.frequency(r.center_hz, r.bandwidth_hz)),
    Column("Width", "width", "bandwidth_hz", lambda r: units.prefixed(r.bandwidth_hz, "Hz")),
    Column("SNR", "snr", "snr_db", lambda r: units.decibels(r.snr_db)),
    Column("Power", "power", "power_dbfs", lambda r: units.decibels(r.power_dbfs, "dBFS")),
    Column("Baud", "baud", "symbol_rate_hz", lambda r: units.prefixed(r.symbol_rate_hz, "Bd", 4)),
    Column("Conf.", "confidence", "confidence", lambda r: f"{r.confidence:.0%}"),
    Column("Class", "", "label", lambda r: r.label),
    Column("Family", "", "family", lambda r: r.family),
    Column("Protocol", "", "protocol", lambda r: r.protocol or ""),
)
FIELDS = {column.word: column.field for column in COLUMNS if column.word}
COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
PREFIXES = {"": 1.0, "%": 0.01, "u": 1e-6, "k": 1e3, "m": 1e6, "g": 1e9}
LIMIT = re.compile(
    r"(?P<word>\w+)(?P<sign>[<>]=?|=)(?P<number>-?(\d+\.?\d*|\.\d+)(e-?\d+)?)"
    r"(?P<prefix>[%ukmg]?)(hz|s|db|dbfs|bd)?"
)
FILTER_HELP = (
    "Every term must hold. A word is looked for in the class, family and protocol; -word excludes."
    f" Limits, as in snr>10 or freq<433.9M, take {', '.join(FIELDS)}."
)

Test = Callable[[Record], bool]


def parse_filter(text: str) -> list[Test]:
    """The tests that a signal must pass, from text as FILTER_HELP describes it."""
    return [_test(term) for term in re.sub(r"\s*([<>=]+)\s*", r"\1", text).split()]


def _test(term: str) -> Test:
    if set(term) & set("<>="):
        match = LIMIT.fullmatch(term.lower())
        if not match or match["word"] not in FIELDS:
            raise InputError(f"Cannot read {term}. {FILTER_HELP}")
        field, compare = FIELDS[match["word"]], COMPARISONS[match["sign"]]
        milli = match["prefix"] == "m" and field.endswith("_s")  # else mega, as in 433.9m
        limit = float(match["number"]) * (1e-3 if milli else PREFIXES[match["prefix"]])
        return lambda r: (value := getattr(r, field)) is not None and compare(value, limit)
    word, wanted = term.removeprefix("-").casefold(), not term.startswith("-")
    return lambda r: (
        wanted
        == (word == str(r.id) or word in f"{r.label} {r.family} {r.protocol or ''}".casefold())
    )


class _Model(QAbstractTableModel):
    """Sorted and filtered in lists, since Qt's proxy would call Python for each comparison."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[int, Record]] = []

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(COLUMNS)

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        if role == Qt.DisplayRole:  # cells are never read as markup
            return COLUMNS[index.column()].text(self.rows[index.row()][1])
        return _alignment(index.column()) if role == Qt.TextAlignmentRole else None

    def headerData(self, section: int, orientation: int, role: int = Qt.DisplayRole) -> Any:
        if orientation != Qt.Horizontal:
            return None
        if role == Qt.DisplayRole:
            return COLUMNS[section].title
        return _alignment(section) if role == Qt.TextAlignmentRole else None

    def replace(self, rows: list[tuple[int, Record]]) -> None:
        """Qt takes this as a change of order, which keeps the scrolling and a click in progress."""
        self.layoutAboutToBeChanged.emit()
        places = {key: row for row, (key, _) in enumerate(rows)} if self.rows else {}
        before = self.persistentIndexList()
        keys = [self.rows[index.row()][0] for index in before]
        self.rows = rows
        after = [
            self.index(places[key], index.column()) if key in places else QModelIndex()
            for key, index in zip(keys, before, strict=True)
        ]
        self.changePersistentIndexList(before, after)
        self.layoutChanged.emit()


def _alignment(column: int) -> int:
    return int(Qt.AlignVCenter | (Qt.AlignRight if COLUMNS[column].word else Qt.AlignLeft))


class SignalTable(QTableView):
    """Lists `signals`, the newest first until a header is clicked. Its Qt signals carry keys."""

    chosen, opened = pyqtSignal(int), pyqtSignal(int)  # by a click or a key; by a double click

    def __init__(self, signals: SignalList) -> None:
        super().__init__()
        self._signals, self._model = signals, _Model()
        self.tests: list[Test] = []
        self._selected: int | None = None
        self._version, self._updating = -1, False
        self.setModel(self._model)
        self.setFont(style.font())
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setSelectionMode(QTableView.SingleSelection)
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setAutoScroll(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        for k, column in enumerate(COLUMNS):  # with room for the arrow that shows the order
            self.setColumnWidth(k, self.fontMetrics().horizontalAdvance(column.title) + 28)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(1, Qt.DescendingOrder)
        header.sortIndicatorChanged.connect(self._rearrange)
        self.selectionModel().selectionChanged.connect(self._on_selection)
        self.doubleClicked.connect(lambda index: self.opened.emit(self.rows[index.row()][0]))
        self.verticalScrollBar().valueChanged.connect(self._fit_columns)

    @property
    def rows(self) -> list[tuple[int, Record]]:
        """The key and the signal of each row."""
        return self._model.rows

    def set_filter(self, text: str) -> None:
        """See FILTER_HELP. Text that cannot be read raises InputError, and changes nothing."""
        self.tests = parse_filter(text)
        self._rearrange()

    def _rearrange(self) -> None:
        self._version = -1
        self.refresh()
        self.scrollToTop()
        self.select(self._selected)

    def refresh(self) -> None:
        """Take in new records. The selected row, or else the first in view, keeps its place."""
        if self._version == self._signals.version:
            return
        self._version, header = self._signals.version, self.horizontalHeader()
        rows = self._signals.items()
        for test in self.tests:
            rows = [row for row in rows if test(row[1])]
        place = Record._fields.index(COLUMNS[header.sortIndicatorSection()].field)
        rows.sort(key=operator.itemgetter(0))
        known: list[Any] = [row for row in rows if row[1][place] is not None]
        falling = header.sortIndicatorOrder() == Qt.DescendingOrder
        known.sort(key=lambda row: row[1][place], reverse=falling)
        bar, selected = self.verticalScrollBar(), self._row_of(self._selected)
        in_view = selected is not None and 0 <= selected - bar.value() <= bar.pageStep()
        anchor = selected if in_view else bar.value() or None
        key, offset = (None, 0) if anchor is None else (self.rows[anchor][0], anchor - bar.value())
        self._model.replace(known + [row for row in rows if row[1][place] is None])
        self.updateGeometries()
        if (row := self._row_of(key)) is not None:
            bar.setValue(row - offset)
        self._fit_columns()
        self.viewport().update()

    def _fit_columns(self) -> None:
        first = self.verticalScrollBar().value()
        shown = self.rows[first : first + self.verticalScrollBar().pageStep() + 2]
        measure = self.fontMetrics().horizontalAdvance
        for k, column in enumerate(COLUMNS):
            widest = max((measure(column.text(signal)) for _, signal in shown), default=0)
            if (width := min(widest + 12, MAX_COLUMN_PX)) > self.columnWidth(k):
                self.setColumnWidth(k, width)

    def _row_of(self, key: int | None) -> int | None:
        if key is None:
            return None
        return next((row for row, one in enumerate(self.rows) if one[0] == key), None)

    def select(self, key: int | None) -> None:
        """Select this signal's row and bring it into view, or select none."""
        self.refresh()
        self._selected, self._updating = key, True
        if (row := self._row_of(key)) is None:
            self.selectionModel().clear()
        else:
            how = QItemSelectionModel.ClearAndSelect | QItemSelectionModel.Rows
            self.selectionModel().setCurrentIndex(self._model.index(row, 0), how)
            self.scrollTo(self._model.index(row, 0))
        self._updating = False

    def _on_selection(self) -> None:
        if not self._updating and (rows := self.selectionModel().selectedRows()):
            self.scrollTo(rows[0])
            self._selected = self.rows[rows[0].row()][0]
            self.chosen.emit(self._selected)
