# In dependency order, which `make tidy` relies on.
MODULES := contracts shared scheduler-svc gateway-svc admin-svc deployments e2e
COMMANDS := $(patsubst %,./%/...,$(wildcard $(addsuffix /cmd,scheduler-svc gateway-svc admin-svc deployments)))

# As the archives and the tests build, so that all share what Go has cached.
BUILD := CGO_ENABLED=0 go build -trimpath

# Narrows test, test-fast and lint: make test PACKAGES=./shared/database/...
PACKAGES := work

# Tools and servers are kept outside the tree, so a fresh clone finds them.
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hotaru
LINTER_VERSION := v2.15.0
LINTER_DIR := $(CACHE)/tools/golangci-lint-$(LINTER_VERSION)

# Java is linted and tested only with the whole workspace, so that a narrowed run needs none.
WHOLE := $(filter work,$(PACKAGES))

.DEFAULT_GOAL := help
.PHONY: help build run cluster test test-fast simulate chaos brokers fuzz bench record dist lint lint-go linter lint-java test-java install-java servers zones generate tidy clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	$(BUILD) -o bin/ $(COMMANDS)

run: build ## Start Hotaru on SQLite, with an example billing service
	$(BUILD) -o bin/examples/ ./deployments/examples/demo ./deployments/examples/billing
	@exec bin/examples/demo

cluster: servers build ## Start two of each service on PostgreSQL, Kafka and Redis, without containers
	$(BUILD) -o bin/examples/ ./e2e/cmd/cluster
	@CGO_ENABLED=0 exec bin/examples/cluster

# SUITE takes the flags of e2e/cmd/suite, such as SUITE=-e2e=6 on a machine with more processors.
test: servers ## Set up, lint, and run every test, with the race detector
	@$(MAKE) --no-print-directory --jobs=2 $(if $(WHOLE),test-java) lint-go $(if $(WHOLE),build)
	go run ./e2e/cmd/suite $(if $(filter true,$(CI)),-no-skips) $(SUITE) $(PACKAGES)

test-fast: ## Run the tests that need no server
	go run ./e2e/cmd/suite -short $(PACKAGES)

simulate: ## Check the promises on 100,000 simulated histories; replay one with SEED=7
	go test ./scheduler-svc/internal/simulation -v -count=1 -timeout=2h -run TestPromisesHold $(if $(SEED),-seed=$(SEED),-histories=100000)

chaos: servers ## Fire 200 times a second for ten minutes, on a real cluster under random faults (Linux)
	go test ./e2e/chaos -v -count=1 -timeout=30m -run TestChaos -full $(if $(SEED),-seed=$(SEED))

brokers: servers ## Kill and freeze the leaders among three Kafka brokers, under a real cluster
	go test ./e2e/brokers -tags brokers -v -count=1 -timeout=20m

fuzz: ## Fuzz each parser for FUZZTIME, 20s by default
	@.ci/fuzz.sh $(or $(FUZZTIME),20s) $(PACKAGES)

bench: servers ## Measure Hotaru beside River, for about 40 minutes (Linux); narrow it with WORK=burst
	go test ./e2e/bench -v -count=1 -timeout=2h -run 'TestBench/$(WORK)' -full $(if $(WORK),,-chart $(CURDIR)/docs/performance.svg)

record: servers ## Keep what this build stores and says, for the tests of later releases: RELEASE=0.2.0 (Linux)
	$(if $(RELEASE),,$(error name the release: make record RELEASE=0.2.0))
	go test ./e2e/upgrade -count=1 -timeout=30m -run TestRecord -record $(RELEASE)
	go test ./shared/bus/kafkabus ./shared/control ./gateway-svc/internal/adapters/redisdirectory -count=1 -run EveryRelease -record $(RELEASE)

dist: ## Build archives and their checksums for Linux, macOS and Windows into dist/; or only PLATFORMS=linux/amd64
	go run ./deployments/cmd/dist $(PLATFORMS)

lint: lint-go $(if $(WHOLE),lint-java) ## Lint the Go and the Java, tests included

# golangci-lint has go vet's checks. It takes folders, and does not know the pattern "work".
lint-go: linter
	"$(LINTER_DIR)/golangci-lint" run $(patsubst work,$(MODULES:%=./%/...),$(PACKAGES))

linter:
	@test -x "$(LINTER_DIR)/golangci-lint" || { \
		echo "golangci-lint: building $(LINTER_VERSION) into $(LINTER_DIR); this takes a few minutes, once"; \
		CGO_ENABLED=0 GOBIN="$(LINTER_DIR)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION); }

lint-java: ## Run Checkstyle on all Java, and compile the libraries with every warning an error
	@.ci/maven.sh "$(CACHE)" --optional test-compile -Plint

test-java: ## Run that lint, and the JUnit tests of the Java libraries
	@.ci/maven.sh "$(CACHE)" --optional test -Plint

install-java: ## Install the Java library and the Spring Boot starter into the local Maven repository
	@.ci/maven.sh "$(CACHE)" install -Dmaven.test.skip

servers: ## Find or install the servers that the tests start
	@.ci/servers.sh "$(CACHE)"

zones: ## Build IANA's newest time zone data into Hotaru, from PyPI's package tzdata (needs pip)
	@folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
		python3 -m pip download --quiet --no-deps --only-binary=:all: --dest "$$folder" tzdata && \
		go run ./deployments/tools/packzones "$$folder"/*.whl shared/domain/tzdb/zoneinfo.zip

generate: ## Regenerate the generated files, such as the OpenAPI document
	go generate work

tidy: ## Tidy every go.mod and go.sum
	.ci/tidy.sh $(MODULES)

clean: ## Remove bin/, dist/ and what Maven has built
	rm -rf bin dist
	find contracts deployments e2e -name pom.xml -not -path '*/target/*' | sed 's/pom.xml$$/target/' | xargs rm -rf
