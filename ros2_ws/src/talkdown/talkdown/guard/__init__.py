"""Navigators propose; only the guard commands. It imports no model."""

from talkdown.guard.envelope import Envelope
from talkdown.guard.fence import Fence
from talkdown.guard.guard import FlightState, Guard
from talkdown.guard.orders import (
    Cause,
    ComeHome,
    GoTo,
    Hold,
    Land,
    Order,
    Resume,
    ReturnAndLand,
    Status,
    TakeOff,
    Ticket,
)

__all__ = [
    "Cause",
    "ComeHome",
    "Envelope",
    "Fence",
    "FlightState",
    "GoTo",
    "Guard",
    "Hold",
    "Land",
    "Order",
    "Resume",
    "ReturnAndLand",
    "Status",
    "TakeOff",
    "Ticket",
]
