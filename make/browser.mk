# The page of hurray-inspect --html, in Debian's Chromium (docs/inspect.md).

.PHONY: test-browser
FULL_CHECKS += test-browser

test-browser: build ## Test the inspector's page in Chromium
	@scripts/packages.sh $(BUILD)/deps chromium chromium-driver
	$(VENV)/bin/python -m pip install --quiet -r inspect/tests/browser/requirements.txt
	HURRAY_INSPECT="$(abspath $(BUILD))/bin/hurray-inspect" \
		$(VENV)/bin/python -m pytest -q inspect/tests/browser
