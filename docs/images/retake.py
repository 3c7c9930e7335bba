"""Retakes tutor.png, with the sample as the microphone: python -m docs.images.retake"""

from pathlib import Path

from tests.web import Gateway, button, chromium

with Gateway() as gateway, chromium() as browser:
    page = browser.new_page(
        viewport={"width": 1240, "height": 720}, device_scale_factor=1.5, permissions=["microphone"]
    )
    page.goto(gateway.url)
    button(page, "For Cantonese speakers").click()
    button(page, "Start reading").click()
    page.locator("#summary").wait_for()
    page.mouse.move(0, 0)
    page.screenshot(path=Path(__file__).with_name("tutor.png"), full_page=True)
