# Writes RSpec's results in the format `events` of docs/runners.md, beside whatever formatter the project uses.
module HwcodeReporter
  RESULTS = ENV.delete("HWCODE_RESULTS")
  FAILED_FILE = ENV.fetch("HWCODE_FAILED", "")
  CHOSEN = ENV.fetch("HWCODE_ONLY", "").split("\n")
  OUTCOMES = {
    example_started: "running", example_passed: "passed", example_failed: "failed", example_pending: "skipped"
  }.freeze

  # By hand, since loading the json gem before Bundler would fix its version.
  def self.json(value)
    case value
    when Hash then "{#{value.map { |key, inner| "#{json(key)}:#{json(inner)}" }.join(",")}}"
    when Array then "[#{value.map { |inner| json(inner) }.join(",")}]"
    when Integer then value.to_s
    else
      text = value.to_s.dup.force_encoding("UTF-8").scrub
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |letter| format("\\u%04x", letter.ord) }}\""
    end
  end

  def self.write(event)
    REPORT.syswrite("#{json(event)}\n")
  end

  def self.write_example(example, outcome)
    error = example.exception
    # RSpec names an example that has no description after its last matcher, which changes with the result.
    described = example.metadata[:description_args].join(" ")
    write(
      event: "test",
      key: example.id,
      file: File.expand_path(example.metadata[:rerun_file_path]),
      suites: example.example_group.parent_groups.reverse.map(&:description),
      name: described.empty? ? "(example)" : described,
      outcome: outcome,
      message: error ? "#{error.class}: #{error.message}" : ""
    )
  end

  module Listener
    def start(*)
      RSpec.configuration.force(fail_fast: false)
      groups = RSpec.world.example_groups.flat_map(&:descendants)
      groups.flat_map(&:filtered_examples).each { |example| HwcodeReporter.write_example(example, "planned") }
      super
    end

    def notify(event, notification)
      HwcodeReporter.write_example(notification.example, OUTCOMES[event]) if OUTCOMES.key?(event)
      HwcodeReporter.write(event: "end", count: notification.example_count) if event == :dump_summary
      super
    end

    def notify_non_example_exception(error, context)
      HwcodeReporter.write(event: "error", message: "#{context} #{error.class}: #{error.message}")
      super
    end
  end

  module Chooser
    def files_to_run
      CHOSEN.empty? ? super : super.select { |file| CHOSEN.include?(File.expand_path(file)) }
    end
  end

  # Exits with 0, so that later steps run. The command then fails at its end.
  module DeferredFailure
    def run_specs(*)
      status = super
      return status if status == 0 || FAILED_FILE.empty?

      File.write(FAILED_FILE, "1\n")
      0
    end
  end

  if RESULTS
    ENV["PATH"] = (ENV.fetch("PATH", "").split(":") - [ENV["HWCODE_SHIMS"]]).join(":")
    folder = File.join(RESULTS, "rspec.#{Process.pid}-#{Random.new_seed}")
    Dir.mkdir(folder)
    REPORT = File.open(File.join(folder, "report"), "a")
    RSpec::Core::Reporter.prepend(Listener)
    RSpec::Core::Configuration.prepend(Chooser)
    RSpec::Core::Runner.prepend(DeferredFailure)
  end
end
