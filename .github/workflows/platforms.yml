name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-latest
            package: linux
          - os: macos-latest
            package: mac
          - os: windows-latest
            package: windows
            # The others need PgBouncer, sshd, a POSIX shell or signals.
            tests: test/renderer test/shared/ledger test/shared/profiles test/electron/engine/inspection
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm

      - name: Install the servers on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes postgresql pgbouncer openssh-server python3-psycopg xvfb
          echo "DOORBELL_CHROMIUM=$(command -v google-chrome)" >> "$GITHUB_ENV"
          # Ubuntu denies Electron's sandbox its namespaces, unless the deb's AppArmor profile is installed.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the servers on macOS
        if: runner.os == 'macOS'
        run: |
          brew install postgresql@17 pgbouncer
          pip3 install --break-system-packages 'psycopg[binary]'
      - name: Use the runner's PostgreSQL on Windows
        if: runner.os == 'Windows'
        run: echo "DOORBELL_PG_BIN=$PGBIN" >> "$GITHUB_ENV"

      - run: npm ci
      - name: Run the tests
        run: npm test -- --maxWorkers=2 ${{ matrix.tests }}
      - name: Launch the app on real Electron
        if: ${{ !cancelled() }}
        env:
          DOORBELL_SMOKE: "1"
        run: |
          node node_modules/electron/install.js
          ${{ runner.os == 'Linux' && 'xvfb-run --auto-servernum' || '' }} npx vitest run smoke
      - name: Build the installer
        if: ${{ !cancelled() }}
        run: npm run package:${{ matrix.package }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: doorbell-${{ matrix.package }}
          if-no-files-found: error
          path: |
            release/*.deb
            release/*.dmg
            release/*.exe
