"""For the tests of drainoctl dashboard: Chromium on its page."""

from browser import Browser
from harness import unique
from localcluster import wait_for
from localcluster.dashboard import Dashboard


class PageTest:
    """Goes before a DrainoctlTest among a test's bases."""

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def serve(self, *arguments):
        log = self.cluster.directory / unique("dashboard")
        return self.stack.enter_context(Dashboard(log, self.environment, arguments))

    def open(self, *arguments, at=""):
        dashboard = self.serve(*arguments)
        self.browser.driver.get(dashboard.url + at)
        return dashboard

    def shows(self, selector, *texts):
        try:
            wait_for(f"{selector} to show {texts}", lambda: all(text in self.browser.text(selector) for text in texts))
        except TimeoutError as error:
            raise AssertionError(f"{error}\nThe page says:\n{self.browser.text('body')}\n{self.browser.script_errors()}")

    def looks(self, node, look):
        self.wait(f"{node} to look {look}", lambda: self.browser.count(f".cell[data-node={node}][data-look={look}]"))

    def go_to(self, view):
        self.browser.click(f"#tabs [data-key={view}]")

    def texts(self, selector):
        return self.browser.run("return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)", selector)

    def tearDown(self):
        self.assertEqual(self.browser.script_errors(), [])
        self.assertEqual(self.browser.count("img, #injected"), 0)
        self.browser.driver.get("about:blank")
