// The least test framework that `dotnet test` will run.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public class TestAttribute(params object[] arguments) : Attribute
{
    public object[] Arguments => arguments;
    public bool Skip { get; set; }
}

public static class Check
{
    public static void That(bool holds)
    {
        if (!holds) throw new Exception("It does not hold.");
    }
}

[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public class Framework : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://shop";

    static IEnumerable<(TestCase Case, MethodInfo Method, TestAttribute Mark)> Tests(string source) =>
        from type in typeof(Framework).Assembly.GetTypes()
        from method in type.GetMethods()
        from mark in method.GetCustomAttributes<TestAttribute>()
        let name = $"{type.FullName}.{method.Name}"
        let shown = mark.Arguments.Length == 0 ? name : $"{name}({string.Join(", ", mark.Arguments)})"
        select (new TestCase(name, new Uri(Address), source) { DisplayName = shown, Id = Guid.NewGuid() }, method, mark);

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger logger, ITestCaseDiscoverySink sink)
    {
        foreach (var test in Tests(sources.Single())) sink.SendTestCase(test.Case);
    }

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        foreach (var (test, method, mark) in Tests(sources.Single()))
        {
            var result = new TestResult(test) { Outcome = mark.Skip ? TestOutcome.Skipped : TestOutcome.Passed };
            try
            {
                if (!mark.Skip) method.Invoke(Activator.CreateInstance(method.DeclaringType), mark.Arguments);
            }
            catch (TargetInvocationException error)
            {
                result.Outcome = TestOutcome.Failed;
                result.ErrorMessage = error.InnerException.Message;
            }
            handle.RecordResult(result);
        }
    }

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) =>
        RunTests(tests.Select(test => test.Source).Distinct(), context, handle);

    public void Cancel() { }
}
