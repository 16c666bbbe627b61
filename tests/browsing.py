"""What the tests of pages ask of the browser."""

PHONE = {"width": 360, "height": 700}
PLAYING = "[...document.querySelectorAll('audio, video')].filter(one => !one.paused).length"
OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll("body *")]
  .filter((one) => one.checkVisibility() && one.scrollWidth > one.clientWidth + 1)
  .filter((one) => one === document.documentElement || one.matches("section, th, td, .figure, .evidence")
    || /auto|scroll/.test(getComputedStyle(one).overflowX))
  .map((one) => one.outerHTML.slice(0, 120))"""


def text(page, selector):
    return " ".join(page.locator(selector).inner_text().split())


def shown(page):
    return page.locator("#list .clip:not([hidden]) .id").all_text_contents()


def unfold(page):
    """Show every clip, and open everything that is folded."""
    while page.is_visible("#more"):
        page.click("#more")
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    page.wait_for_function("!document.querySelector('.clip noscript')")
    return page


def follow(link):
    """Click a link to some of the page's clips, and wait until the list has taken in its address."""
    link.click()
    link.page.wait_for_function("history.state?.visited")


def clips_behind(link):
    """Follow a link to some of the page's clips, and return the ids of them all."""
    follow(link)
    while link.page.is_visible("#more"):
        link.page.click("#more")
    return shown(link.page)


def in_view(locator):
    box = locator.bounding_box()
    return box["y"] >= -1 and box["y"] + box["height"] <= locator.page.viewport_size["height"]


def overflowing(page):
    """With everything unfolded, the parts that are wider than their place."""
    unfold(page)
    return page.evaluate(OVERFLOWING)


def play_on(player):
    """In a loop, so that a short clip cannot pass for a paused one."""
    player.evaluate("one => { one.loop = true; return one.play() }")
