# The manual as a site, with the reference for C++, C and Python. docs/site has its settings.

.PHONY: docs test-docs
FULL_CHECKS += test-docs

docs: build ## Write the manual and the reference to build/docs/html
	@scripts/packages.sh $(BUILD)/deps doxygen
	@command -v doxygen >/dev/null || { echo "error: make docs needs Doxygen; install it" >&2; false; }
	$(VENV)/bin/python -m pip install --quiet -r docs/site/requirements.txt
	rm -rf $(BUILD)/docs
	$(VENV)/bin/python -m sphinx -M html . $(BUILD)/docs -c docs/site --quiet --fail-on-warning
	@echo "Open $(BUILD)/docs/html/index.html"

test-docs: docs ## The same, and show that it fails for each kind of fault
	$(VENV)/bin/python -m pytest -q docs/site
