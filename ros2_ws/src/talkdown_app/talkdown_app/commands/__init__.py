"""One module for each command.

Each has `add_parser(subparsers)`, which sets `run(args) -> int` as its parser's default. Heavy imports go inside
`run`, so that no command pays for another's and flight needs neither torch nor ROS.
"""
