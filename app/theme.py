"""Colours and styles: dim, so that nothing on the screen competes with the mammogram."""

from typing import cast

from PySide6.QtGui import QColor, QFont, QFontInfo, QPalette, QScreen
from PySide6.QtWidgets import QApplication

PANEL, FIELD, LINE = "#16191d", "#0f1114", "#2a2f36"
TEXT, QUIET = "#c2c8d0", "#858e99"
ACCENT, SELECTED = "#5cb8c7", "#22414a"
CAUTION, FAULT, MARK = "#dfae52", "#ee7a70", "#f2e08a"
READER = "#7fd6a4"
"""The reader's own marks, as `MARK` is the model's."""

_LETTERS_TO_A_SCREEN = 150
"""A mammography monitor's pixels are so small that, unscaled, the system's font is 2 mm tall."""

_STYLE = f"""
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QToolBar {{ border: 0; border-bottom: 1px solid {LINE}; padding: 3px 6px; spacing: 2px; }}
QToolBar::separator {{ background: {LINE}; width: 1px; margin: 5px 5px; }}
QToolButton {{ border: 0; border-radius: 4px; padding: 5px 5px; }}
QToolButton:hover, QPushButton:hover {{ background: {LINE}; }}
QToolButton:checked {{ background: {SELECTED}; }}
QToolButton::menu-indicator {{ width: 0; }}
QToolButton[unseen="true"] {{ color: {CAUTION}; }}
QPushButton {{ border: 1px solid #3a414a; border-radius: 4px; padding: 6px 14px; }}
QPushButton[role="primary"] {{ background: {SELECTED}; border-color: {ACCENT}; }}
QPushButton:focus {{ border-color: {TEXT}; }}
QPushButton:disabled {{ background: transparent; border-color: {LINE}; }}
QLineEdit, QPlainTextEdit[role="field"] {{
    background: {FIELD}; border: 1px solid {LINE}; border-radius: 3px; padding: 3px;
}}
QLineEdit:focus, QPlainTextEdit[role="field"]:focus {{ border-color: {ACCENT}; }}
QTabWidget::pane {{ border: 0; border-top: 1px solid {LINE}; }}
QTabBar::tab {{ padding: 7px 14px; color: {QUIET}; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom: 2px solid {ACCENT}; }}
QMenu {{ background: {PANEL}; border: 1px solid {LINE}; }}
QMenu::separator {{ background: #3a414a; height: 1px; margin: 4px 8px; }}
QMenu::item:selected {{ background: {SELECTED}; }}
QMenu::item:disabled {{ color: #565e68; }}
QTreeView, QListView {{ border: 0; outline: 0; }}
QListView[role="completions"] {{ border: 1px solid {ACCENT}; }}
QTreeView::item {{ padding: 5px 2px; }}
QTreeView::item:selected {{ background: {SELECTED}; color: {TEXT}; }}
QHeaderView::section {{ background: {PANEL}; color: {QUIET}; border: 0; padding: 5px; }}
QSplitter::handle {{ background: {LINE}; }}
QStatusBar {{ border-top: 1px solid {LINE}; color: {QUIET}; }}
QStatusBar::item {{ border: 0; }}
QCheckBox::indicator {{ width: 11px; height: 11px; border: 1px solid {QUIET}; border-radius: 3px; }}
QCheckBox:focus {{ color: {ACCENT}; }}
QCheckBox::indicator:checked {{ background: {ACCENT}; }}
QSlider::groove:horizontal {{ background: #3a414a; height: 3px; }}
QSlider::handle:horizontal {{ background: {ACCENT}; width: 8px; margin: -5px 0; }}
QProgressBar {{ border: 0; background: {LINE}; max-height: 4px; }}
QProgressBar::chunk {{ background: {ACCENT}; }}
QLabel[role="title"] {{ font-size: 22pt; }}
QLabel[role="heading"] {{ font-weight: bold; }}
QLabel[role="quiet"] {{ color: {QUIET}; }}
QLabel[role="caution"] {{ color: {CAUTION}; }}
QLabel[role="fault"] {{ color: {FAULT}; }}
"""


def font_for(screen: QScreen) -> QFont:
    font = QApplication.font()
    growth = screen.size().height() // _LETTERS_TO_A_SCREEN / QFontInfo(font).pixelSize()
    font.setPointSizeF(font.pointSizeF() * max(1, growth))
    return font


def apply_theme(application: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(PANEL))
    for roles, colour in (
        (
            (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText),
            TEXT,
        ),
        ((role.Base, role.AlternateBase, role.ToolTipBase), FIELD),
        ((role.Highlight,), SELECTED),
        ((role.Accent, role.Link), ACCENT),
        ((role.PlaceholderText,), QUIET),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor("#565e68"))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setFont(font_for(application.primaryScreen()))


def apply_style_sheet() -> None:
    """Once the window is built: until then each widget would be restyled with every new parent."""
    application = cast(QApplication, QApplication.instance())
    if not application.styleSheet():
        application.setStyleSheet(_STYLE)
