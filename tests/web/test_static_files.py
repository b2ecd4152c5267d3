import mimetypes

from repairbay.web.pages.templating import STATIC_DIRECTORY

EXPECTED_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def test_media_types_do_not_depend_on_the_windows_registry(local_client, monkeypatch):
    mimetypes.init()
    for suffix in EXPECTED_TYPES:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_file_type("main.js")[0] == "text/plain"
    for path in STATIC_DIRECTORY.iterdir():
        response = local_client.get(f"/static/page/{path.name}")
        assert response.headers["content-type"].partition(";")[0] == EXPECTED_TYPES[path.suffix]
        assert response.content == path.read_bytes()


def test_head_returns_no_body_and_an_unknown_name_returns_404(local_client):
    response = local_client.head("/static/page/main.js")
    assert (response.status_code, response.content) == (200, b"")
    assert local_client.get("/static/page/absent.js").status_code == 404
