//! Files through which a test runner can be told to skip a test, or be replaced. They freeze with any test that a
//! phase has shown to fail. Manifests such as `pyproject.toml` are not here, since a fix may need a new dependency.

pub(crate) const RUNNER_FILES: &[&str] = &[
    // Python
    "**/conftest.py",
    "**/{pytest,.pytest}.{ini,toml}",
    "**/tox.ini",
    "**/{sitecustomize,usercustomize}.py",
    "**/{sitecustomize,usercustomize}/**",
    "**/*.pth",
    "**/{pytest,unittest}.py",
    "**/site-packages/{pytest,_pytest,pluggy}/**",
    "pytest/**",
    "unittest/**",
    "**/{pytest,_pytest,pluggy,unittest}/__init__.py",
    "*.{dist,egg}-info/entry_points.txt",
    "src/*.{dist,egg}-info/entry_points.txt",
    // JavaScript
    "**/{jest,vitest,vite,ava,playwright}.{config,setup,workspace}.*",
    "**/setupTests.*",
    "**/.mocharc*",
    "**/.taprc",
    "**/.npmrc",
    "node_modules/jest/**",
    "node_modules/jest-cli/**",
    "node_modules/jest-circus/**",
    "node_modules/vitest/**",
    "node_modules/mocha/**",
    // Rust
    "**/.cargo/{config,config.toml}",
    "**/nextest.toml",
    // Ruby and PHP
    "**/.rspec",
    "**/{spec,rails,test}_helper.rb",
    "**/phpunit.{xml,xml.dist}",
];
