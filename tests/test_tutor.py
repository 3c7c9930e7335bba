"""The tutor page in Chromium, with a WAV file as the microphone."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from phonograde_common.prompts import parse_prompt
from tests.speech import PROMPT, ROOT, SAMPLE
from tests.web import KEY, Gateway, bearer, button, chromium, wav

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site():
    """Another site, which serves the examples."""
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT / "examples")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def gateway(server, site):
    with Gateway.before(server.address, "--allow-origin", site, keys=KEY) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, gateway, site):
    """Fails the test if a script throws or anything is fetched from elsewhere."""
    with browser.new_context(permissions=["microphone"]) as context:
        page, errors, urls = context.new_page(), [], []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(f"{gateway.url}/#token={gateway.token()}")
        button(page, "Minimal pairs").wait_for()
        yield page
    assert not errors
    assert all(url.startswith((gateway.url, site, "data:")) for url in urls)


def type_prompt(page, text):
    button(page, "Your own text").click()
    page.get_by_label("Your own text").fill(text)


def upload(page, audio=None):
    with page.expect_file_chooser() as chooser:
        button(page, "Upload a recording").click()
    content = audio or SAMPLE.read_bytes()
    chooser.value.set_files({"name": "take.wav", "mimeType": "audio/wav", "buffer": content})


def test_from_the_click_to_the_graded_words(page):
    # Notes what was on the page before the result came.
    page.evaluate("""() => {
        window.live = { words: 0, level: 0 };
        new MutationObserver(() => {
            if (!document.querySelector("#summary").hidden) return;
            live.words = Math.max(live.words, document.querySelectorAll(".word").length);
            live.level = Math.max(live.level, document.querySelector("#level").value);
        }).observe(document.body, { subtree: true, childList: true, attributes: true });
    }""")
    button(page, "For Cantonese speakers").click()
    button(page, "Start reading").click()
    expect(page.locator("#summary")).to_be_visible()
    live = page.evaluate("live")
    assert live["words"] >= 4 and live["level"] > 0.3
    expect(page.locator(".word")).to_have_text(PROMPT.rstrip(".").split())
    expect(page.locator("#fixes")).to_contain_text("rice")
    assert "token" not in page.url


def test_a_word_opens_and_replays_by_keyboard_on_a_phone(page, gateway):
    words = gateway.assess(headers=bearer(KEY)).json()["words"]
    page.set_viewport_size({"width": 360, "height": 740})
    page.evaluate("""() => {
        const start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function (...times) {
            window.played = times;
            start.apply(this, times);
        };
    }""")
    type_prompt(page, PROMPT)
    upload(page)
    expect(page.locator(".word")).to_have_count(len(words))
    marks = page.locator(".word").evaluate_all(
        "all => all.map(w => [+w.dataset.grade, getComputedStyle(w, '::after').content])"
    )
    assert [grade for grade, _ in marks] == [word["grade"] for word in words]
    assert len({mark for _, mark in marks}) == len({grade for grade, _ in marks}) > 1

    page.get_by_label("Your own text").focus()
    for key in ("Tab", *["ArrowRight"] * 4, "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    detail, rice = page.locator("#detail"), words[4]
    expect(detail.locator("tr").first.locator("td")).to_have_text(["r", "aɪ", "s"])
    expect(detail.locator(".nbest li")).to_have_count(len(rice["nbest"]))
    expect(detail).to_contain_text(rice["feedback"][0]["tip"])
    _, start, length = page.evaluate("played")
    assert [start, start + length] == pytest.approx([rice["start"], rice["end"]], abs=0.06)
    page.keyboard.press("Escape")
    expect(button(page, "rice")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_try_again_grades_one_word_and_keeps_the_result(page):
    type_prompt(page, PROMPT)
    upload(page)
    fix = page.locator("#fixes li", has_text="rice:")
    with page.expect_websocket() as opened:
        fix.get_by_role("button", name="Try again").click()
    assert opened.value.url.endswith("/v1/stream")
    fix.get_by_role("button", name="Stop").click()
    expect(fix.get_by_role("button")).to_have_text("Try again")
    expect(fix.locator(".outcome .grade, .outcome strong")).to_be_visible()
    expect(page.locator(".word")).to_have_count(8)


def test_prompt_text_stays_text_and_offsets_survive_emoji_and_lines(page):
    text = "😀 My three\n\nbrothers 👍🏽 grow rice near the river. <b>&lt;</b> $5"
    type_prompt(page, text)
    upload(page)
    expect(page.locator("#summary")).to_be_visible()
    assert page.locator("#passage").text_content() == text
    marked = page.locator(".word").all_text_contents()
    assert (marked[:8], marked[-1]) == (PROMPT.rstrip(".").split(), "$5")
    assert page.locator("#passage b").count() == 0


def test_takes_that_cannot_be_graded_say_why(page):
    upload(page, wav(bytes(32_000)))
    expect(page.get_by_role("alert")).to_contain_text("Nothing was heard")
    upload(page, b"junk")
    expect(page.get_by_role("alert")).to_contain_text("not audio")
    expect(page.locator("#summary")).to_be_hidden()
    assert page.locator(".word").count() == 0


def test_a_refused_microphone_says_so(page):
    page.context.clear_permissions()
    page.context.grant_permissions([])
    button(page, "Start reading").click()
    expect(page.get_by_role("alert")).to_contain_text("microphone is blocked")
    expect(button(page, "Upload a recording")).to_be_enabled()


def test_a_lost_connection_says_so(page, server):
    with Gateway.before(server.address) as replica:
        other = page.context.new_page()
        other.goto(replica.url)
        button(other, "Minimal pairs").click()
        button(other, "Start reading").click()
        expect(button(other, "Stop")).to_be_visible()
    expect(other.get_by_role("alert")).to_contain_text("connection was lost")
    expect(button(other, "Start reading")).to_be_enabled()


def test_without_a_token_the_page_asks_for_one_and_refuses_a_key(page, gateway):
    page.reload()
    for secret, visible in ((KEY, True), (gateway.token(), False)):
        page.locator("#token").fill(secret)
        button(page, "Use token").click()
        expect(page.locator("#access")).to_be_visible(visible=visible)


def test_the_api_docs_load(page):
    page.get_by_role("link", name="API").click()
    expect(page.get_by_text("Grade a recording", exact=True)).to_be_visible()


def test_the_browser_example(page, gateway, site):
    server = gateway.url.replace("http", "ws")
    page.goto(f"{site}/browser.html#server={server}&token={gateway.token()}")
    page.get_by_role("button").click()
    expect(page.locator("pre")).to_contain_text("total")
    expect(page.locator("pre")).to_contain_text("brothers")


def test_every_lesson_is_a_valid_prompt(gateway):
    packs = gateway.call("GET", "/tutor/settings").json()["packs"]
    lessons = gateway.call("GET", "/tutor/lessons.json").json()
    assert {lesson.get("pack", "default") for lesson in lessons} == set(packs)
    assert all(parse_prompt(text) for lesson in lessons for text in lesson["prompts"])
