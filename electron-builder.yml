appId: dev.doorbell.app
productName: Doorbell
directories:
  output: release # the default, dist, holds the build
files:
  - dist/desktop/**
  - dist/renderer/**
  - "!dist/**/*.map"
asar: true
npmRebuild: false
publish: null
linux:
  target: deb # it installs the AppArmor profile that the sandbox needs; an AppImage cannot
  category: Development
  executableName: doorbell-desktop # linked into /usr/bin, where doorbell is the command line
  maintainer: The Doorbell project
mac:
  target: dmg
  category: public.app-category.developer-tools
win:
  target: nsis
electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  grantFileProtocolExtraPrivileges: false
  onlyLoadAppFromAsar: true
  enableEmbeddedAsarIntegrityValidation: true
  resetAdHocDarwinSignature: true # flipping fuses breaks an unsigned Apple silicon build
