"""The wiring behind `talkdown fly`."""
