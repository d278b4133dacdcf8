"""`talkdown fly`: fly by dialog."""

import argparse


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    subparsers.add_parser("fly", help="fly by dialog")
