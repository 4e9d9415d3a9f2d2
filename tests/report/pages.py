"""Reading and using the report's list of documents."""


def listed(page):
    options = page.locator(".list:visible [role=option]")
    return options.evaluate_all("all => all.map(it => +it.dataset.row)")


def choose(page, row):
    page.locator(f"[role=listbox]:visible [data-row='{row}']").click()
