#!/usr/bin/python3
"""Serves framecast streams as H.264 over RTSP, each at rtsp://HOST:PORT/STREAM, until Ctrl-C.

If RTSP_LOGIN is set to USER:PASSWORD, clients need that. A stream is encoded only while it has a client, and
once for all of them. It needs the packages python3-gi and gir1.2-gst-rtsp-server-1.0.
"""

import argparse
import os
import signal
import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

# With no queue, a slow encoder skips frames instead of falling behind.
PIPELINE = (
    "( framecastsrc name=camera format=nv12 ! "
    "x264enc speed-preset=veryfast tune=zerolatency bitrate=4000 key-int-max=30 ! "
    "video/x-h264,profile=high ! rtph264pay name=pay0 pt=96 )"
)
ROLE = "viewer"


def make_factory(stream: str, needs_login: bool) -> GstRtspServer.RTSPMediaFactory:
    def name_stream(_: object, media: GstRtspServer.RTSPMedia) -> None:
        media.get_element().get_by_name("camera").set_property("stream", stream)

    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(PIPELINE)
    factory.set_shared(True)
    factory.connect("media-configure", name_stream)
    if needs_login:
        permissions = GstRtspServer.RTSPPermissions()
        for permission in ("media.factory.access", "media.factory.construct"):
            permissions.add_permission_for_role(ROLE, permission, True)
        factory.set_permissions(permissions)
    return factory


def make_auth(login: str) -> GstRtspServer.RTSPAuth:
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", ROLE)
    auth = GstRtspServer.RTSPAuth()
    auth.add_basic(GstRtspServer.RTSPAuth.make_basic(*login.split(":", 1)), token)
    return auth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="+", metavar="STREAM", help="CAMERA or CAMERA/OUTPUT")
    parser.add_argument("--address", default="127.0.0.1", help="0.0.0.0 lets other machines in")
    parser.add_argument("--port", type=int, default=8554, help="0 takes any that is free")
    arguments = parser.parse_args()
    login = os.environ.get("RTSP_LOGIN", "")
    if login and ":" not in login:
        sys.exit("RTSP_LOGIN must be USER:PASSWORD")

    Gst.init(None)
    server = GstRtspServer.RTSPServer(address=arguments.address, service=str(arguments.port))
    if login:
        server.set_auth(make_auth(login))
    for stream in arguments.streams:
        server.get_mount_points().add_factory(f"/{stream}", make_factory(stream, bool(login)))
    if not server.attach():
        sys.exit(f"cannot listen on {arguments.address}:{arguments.port}")
    for stream in arguments.streams:
        print(f"rtsp://{arguments.address}:{server.get_bound_port()}/{stream}", flush=True)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
