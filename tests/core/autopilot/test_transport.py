"""Every socket here is one that the test opens itself, on loopback."""

import os
import select
import socket
import time
from contextlib import closing

import pytest

from talkdown.autopilot import Link
from talkdown.autopilot.transport import open_transport
from talkdown.errors import InputError


def bound(kind):
    peer = socket.socket(type=kind)
    peer.bind(("127.0.0.1", 0))
    peer.settimeout(30)
    return peer


def receive(transport):
    for _ in range(3000):
        if data := transport.read():
            return data
        time.sleep(0.01)
    return None


@pytest.mark.parametrize("form", ["udpin:127.0.0.1:{}", "udpin:{}", "udp://:{}", " UDPIN://127.0.0.1:{} "])
def test_udpin_listens_on_loopback_and_answers_every_talker(form):
    with bound(socket.SOCK_DGRAM) as free:
        address = free.getsockname()
    with closing(open_transport(form.format(address[1]))) as transport:
        assert transport._socket.getsockname() == address
        with bound(socket.SOCK_DGRAM) as vehicle, bound(socket.SOCK_DGRAM) as other:
            for peer in vehicle, other:
                peer.sendto(b"down", address)
                assert receive(transport) == b"down"
            transport.write(b"up")
            assert vehicle.recv(9) == b"up"


def test_udpout():
    with bound(socket.SOCK_DGRAM) as peer, closing(open_transport(f"udpout::{peer.getsockname()[1]}")) as transport:
        transport.write(b"up")
        data, sender = peer.recvfrom(9)
        peer.sendto(b"down", sender)
        assert (data, receive(transport)) == (b"up", b"down")


def test_tcp_goes_silent_when_the_peer_leaves():
    with bound(socket.SOCK_STREAM) as server:
        server.listen()
        with closing(open_transport(f"tcp:127.0.0.1:{server.getsockname()[1]}")) as transport:
            with server.accept()[0] as peer:
                transport.write(b"up")
                peer.send(b"down")
                assert (peer.recv(9), receive(transport)) == (b"up", b"down")
            for _ in range(3):
                transport.write(b"anyone?")
                assert transport.read() == b""


def test_a_serial_port_goes_silent_when_unplugged():
    far_end, near_end = os.openpty()
    with closing(open_transport(f"{os.ttyname(near_end)},57600")) as transport:
        transport.write(b"\xfd\n")
        os.write(far_end, b"\r")
        assert select.select([far_end], [], [], 30)[0]
        assert (os.read(far_end, 9), receive(transport)) == (b"\xfd\n", b"\r")
        os.close(far_end)
        transport.write(b"anyone?")
        assert transport.read() == b""
    os.close(near_end)


@pytest.mark.parametrize("url", ["", "px4", "udpin:", "udpin::0", "udpin::65536", "udpin::port", "ftp::1", "/x,fast"])
def test_a_malformed_url_is_refused_with_the_forms(url):
    with pytest.raises(InputError, match="udpin:HOST:PORT"):
        Link.open(url)


def test_a_file_is_not_a_serial_port(tmp_path):
    (tmp_path / "flight.tlog").touch()
    for name in "flight.tlog", "absent":
        with pytest.raises(InputError, match="no serial port"):
            Link.open(str(tmp_path / name))


@pytest.mark.parametrize(
    ("scheme", "kind", "words"), [("udpin", socket.SOCK_DGRAM, "in use"), ("tcp", socket.SOCK_STREAM, "refused")]
)
def test_a_port_that_cannot_be_had_is_named(scheme, kind, words):
    with bound(kind) as held, pytest.raises(InputError, match=words):
        Link.open(f"{scheme}:127.0.0.1:{held.getsockname()[1]}")
