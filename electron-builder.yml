appId: dev.doorbell.app
extraMetadata:
  homepage: https://doorbell.example # a deb must name one; the project has no site, and .example is reserved
directories:
  output: release # the default, dist, holds the build
  buildResources: resources
files:
  - dist/desktop/**
  - dist/renderer/**
  - resources/icon.png
  - LICENSE
asar: true
npmRebuild: false
publish: null
linux:
  target: deb # it installs the AppArmor profile that the sandbox needs; an AppImage cannot
  category: Development
  executableName: doorbell-desktop # linked into /usr/bin, where doorbell is the command line
  syncDesktopName: true
  maintainer: The Doorbell project
mac:
  target: dmg
  category: public.app-category.developer-tools
  extendInfo:
    NSLocalNetworkUsageDescription: Doorbell connects to the databases and SSH hosts that you name.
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
