/* Which function each entry of a dispatch table leads to, as of API 1.18. Tables only grow at their ends. */
#ifndef ZE_TABLE_ENTRIES_H
#define ZE_TABLE_ENTRIES_H

static const struct table_layout {
    const char *getter;  /* without "ProcAddrTable" */
    const char *prefix;  /* of the functions' names */
    const char *entries; /* the rest of each */
} table_layouts[] = {
    {"zeGetCommandListExp", "zeCommandList",
     "CreateCloneExp ImmediateAppendCommandListsExp GetNextCommandIdExp UpdateMutableCommandsExp "
     "UpdateMutableCommandSignalEventExp UpdateMutableCommandWaitEventsExp "
     "GetNextCommandIdWithKernelsExp UpdateMutableCommandKernelsExp IsMutableExp"},
    {"zeGetCommandList", "zeCommandList",
     "Create CreateImmediate Destroy Close Reset AppendWriteGlobalTimestamp AppendBarrier "
     "AppendMemoryRangesBarrier AppendMemoryCopy AppendMemoryFill AppendMemoryCopyRegion "
     "AppendMemoryCopyFromContext AppendImageCopy AppendImageCopyRegion AppendImageCopyToMemory "
     "AppendImageCopyFromMemory AppendMemoryPrefetch AppendMemAdvise AppendSignalEvent "
     "AppendWaitOnEvents AppendEventReset AppendQueryKernelTimestamps AppendLaunchKernel "
     "AppendLaunchCooperativeKernel AppendLaunchKernelIndirect AppendLaunchMultipleKernelsIndirect "
     "AppendImageCopyToMemoryExt AppendImageCopyFromMemoryExt HostSynchronize GetDeviceHandle "
     "GetContextHandle GetOrdinal ImmediateGetIndex IsImmediate AppendSignalExternalSemaphoreExt "
     "AppendWaitExternalSemaphoreExt AppendLaunchKernelWithParameters AppendLaunchKernelWithArguments "
     "AppendMemoryCopyWithParameters AppendMemoryFillWithParameters "
     "ImmediateAppendCommandListsWithParameters GetFlags ImmediateGetFlags ImmediateGetMode "
     "ImmediateGetPriority BeginGraphCaptureExt BeginCaptureIntoGraphExt IsGraphCaptureEnabledExt "
     "EndGraphCaptureExt GetGraphExt AppendGraphExt AppendHostFunction AppendSignalEventWithParameters "
     "AppendWaitOnEventsWithParameters"},
    {"zeGetCommandQueue", "zeCommandQueue",
     "Create Destroy ExecuteCommandLists Synchronize GetOrdinal GetIndex GetFlags GetMode GetPriority "
     "SetPriorityExt"},
    {"zeGetContext", "zeContext",
     "Create Destroy GetStatus SystemBarrier MakeMemoryResident EvictMemory MakeImageResident EvictImage "
     "CreateEx"},
    {"zeGetDeviceExp", "zeDevice", "GetFabricVertexExp"},
    {"zeGetDevice", "zeDevice",
     "Get GetSubDevices GetProperties GetComputeProperties GetModuleProperties "
     "GetCommandQueueGroupProperties GetMemoryProperties GetMemoryAccessProperties GetCacheProperties "
     "GetImageProperties GetExternalMemoryProperties GetP2PProperties CanAccessPeer GetStatus "
     "GetGlobalTimestamps ReserveCacheExt SetCacheAdviceExt PciGetPropertiesExt GetRootDevice "
     "ImportExternalSemaphoreExt ReleaseExternalSemaphoreExt GetVectorWidthPropertiesExt Synchronize "
     "GetAggregatedCopyOffloadIncrementValue GetRuntimeRequirements GetRuntimeRequirementsKey "
     "ValidateRuntimeRequirements GetCounterBasedEventMaxValue GetCompilerInfo"},
    {"zeGetDriverExp", "zeDriver", "RTASFormatCompatibilityCheckExp"},
    {"zeGetDriver", "zeDriver",
     "Get GetApiVersion GetProperties GetIpcProperties GetExtensionProperties "
     "GetExtensionFunctionAddress GetLastErrorDescription RTASFormatCompatibilityCheckExt "
     "GetDefaultContext"},
    {"zeGetEventExp", "zeEvent", "QueryTimestampsExp"},
    {"zeGetEventPool", "zeEventPool",
     "Create Destroy GetIpcHandle OpenIpcHandle CloseIpcHandle PutIpcHandle GetContextHandle GetFlags"},
    {"zeGetEvent", "zeEvent",
     "Create Destroy HostSignal HostSynchronize QueryStatus HostReset QueryKernelTimestamp "
     "QueryKernelTimestampsExt GetEventPool GetSignalScope GetWaitScope CounterBasedCreate "
     "CounterBasedGetIpcHandle CounterBasedOpenIpcHandle CounterBasedCloseIpcHandle "
     "CounterBasedGetDeviceAddress GetCounterBasedFlags"},
    {"zeGetExecutableGraph", "zeExecutableGraph", "GetSourceGraphExt DestroyExt"},
    {"zeGetFabricEdgeExp", "zeFabricEdge", "GetExp GetVerticesExp GetPropertiesExp"},
    {"zeGetFabricVertexExp", "zeFabricVertex", "GetExp GetSubVerticesExp GetPropertiesExp GetDeviceExp"},
    {"zeGetFence", "zeFence", "Create Destroy HostSynchronize QueryStatus Reset"},
    {"zeGetGlobal", "ze", "Init InitDrivers"},
    {"zeGetGraph", "zeGraph",
     "CreateExt GetPrimaryCommandListExt SetDestructionCallbackExt InstantiateExt IsEmptyExt "
     "DumpContentsExt DestroyExt PauseCaptureExt ResumeCaptureExt GetIdExt"},
    {"zeGetImageExp", "zeImage", "GetMemoryPropertiesExp ViewCreateExp GetDeviceOffsetExp"},
    {"zeGetImage", "zeImage", "GetProperties Create Destroy GetAllocPropertiesExt ViewCreateExt"},
    {"zeGetKernelExp", "zeKernel",
     "SetGlobalOffsetExp SchedulingHintExp GetBinaryExp GetAllocationPropertiesExp"},
    {"zeGetKernel", "zeKernel",
     "Create Destroy SetCacheConfig SetGroupSize SuggestGroupSize SuggestMaxCooperativeGroupCount "
     "SetArgumentValue SetIndirectAccess GetIndirectAccess GetSourceAttributes GetProperties GetName "
     "GetModuleHandle"},
    {"zeGetMemExp", "zeMem",
     "GetIpcHandleFromFileDescriptorExp GetFileDescriptorFromIpcHandleExp SetAtomicAccessAttributeExp "
     "GetAtomicAccessAttributeExp"},
    {"zeGetMem", "zeMem",
     "AllocShared AllocDevice AllocHost Free GetAllocProperties GetAddressRange GetIpcHandle "
     "OpenIpcHandle CloseIpcHandle FreeExt PutIpcHandle GetPitchFor2dImage GetIpcHandleWithProperties"},
    {"zeGetModuleBuildLog", "zeModuleBuildLog", "Destroy GetString"},
    {"zeGetModule", "zeModule",
     "Create Destroy DynamicLink GetNativeBinary GetGlobalPointer GetKernelNames GetProperties "
     "GetFunctionPointer InspectLinkageExt GetDeviceHandle"},
    {"zeGetPhysicalMem", "zePhysicalMem", "Create Destroy GetProperties"},
    {"zeGetRTASBuilderExp", "zeRTASBuilder", "CreateExp GetBuildPropertiesExp BuildExp DestroyExp"},
    {"zeGetRTASBuilder", "zeRTASBuilder",
     "CreateExt GetBuildPropertiesExt BuildExt CommandListAppendCopyExt DestroyExt"},
    {"zeGetRTASParallelOperationExp", "zeRTASParallelOperation",
     "CreateExp GetPropertiesExp JoinExp DestroyExp"},
    {"zeGetRTASParallelOperation", "zeRTASParallelOperation",
     "CreateExt GetPropertiesExt JoinExt DestroyExt"},
    {"zeGetSampler", "zeSampler", "Create Destroy"},
    {"zeGetVirtualMem", "zeVirtualMem",
     "Reserve Free QueryPageSize Map Unmap SetAccessAttribute GetAccessAttribute"},
    {"zelGetTracerApi", "zelTracer", "Create Destroy SetPrologues SetEpilogues SetEnabled"},
    {"zerGetGlobal", "zer",
     "GetLastErrorDescription TranslateDeviceHandleToIdentifier TranslateIdentifierToDeviceHandle "
     "GetDefaultContext"},
    {"zesGetDeviceExp", "zesDevice", "GetSubDevicePropertiesExp EnumActiveVFExp EnumEnabledVFExp"},
    {"zesGetDevice", "zesDevice",
     "GetProperties GetState Reset ProcessesGetState PciGetProperties PciGetState PciGetBars PciGetStats "
     "EnumDiagnosticTestSuites EnumEngineGroups EventRegister EnumFabricPorts EnumFans EnumFirmwares "
     "EnumFrequencyDomains EnumLeds EnumMemoryModules EnumPerformanceFactorDomains EnumPowerDomains "
     "GetCardPowerDomain EnumPsus EnumRasErrorSets EnumSchedulers EnumStandbyDomains "
     "EnumTemperatureSensors EccAvailable EccConfigurable GetEccState SetEccState Get SetOverclockWaiver "
     "GetOverclockDomains GetOverclockControls ResetOverclockSettings ReadOverclockState "
     "EnumOverclockDomains ResetExt PciLinkSpeedUpdateExt GetHealthStatusExt SetHealthStatusExt"},
    {"zesGetDiagnostics", "zesDiagnostics", "GetProperties GetTests RunTests"},
    {"zesGetDriverExp", "zesDriver", "GetDeviceByUuidExp"},
    {"zesGetDriver", "zesDriver",
     "EventListen EventListenEx Get GetExtensionProperties GetExtensionFunctionAddress"},
    {"zesGetEngine", "zesEngine", "GetProperties GetActivity GetActivityExt"},
    {"zesGetFabricPort", "zesFabricPort",
     "GetProperties GetLinkType GetConfig SetConfig GetState GetThroughput GetFabricErrorCounters "
     "GetMultiPortThroughput"},
    {"zesGetFan", "zesFan",
     "GetProperties GetConfig SetDefaultMode SetFixedSpeedMode SetSpeedTableMode GetState"},
    {"zesGetFirmwareExp", "zesFirmware", "GetSecurityVersionExp SetSecurityVersionExp"},
    {"zesGetFirmware", "zesFirmware", "GetProperties Flash GetFlashProgress GetConsoleLogs"},
    {"zesGetFrequency", "zesFrequency",
     "GetProperties GetAvailableClocks GetRange SetRange GetState GetThrottleTime OcGetCapabilities "
     "OcGetFrequencyTarget OcSetFrequencyTarget OcGetVoltageTarget OcSetVoltageTarget OcSetMode "
     "OcGetMode OcGetIccMax OcSetIccMax OcGetTjMax OcSetTjMax"},
    {"zesGetGlobal", "zes", "Init"},
    {"zesGetLed", "zesLed", "GetProperties GetState SetState SetColor"},
    {"zesGetMemory", "zesMemory", "GetProperties GetState GetBandwidth"},
    {"zesGetOverclock", "zesOverclock",
     "GetDomainProperties GetDomainVFProperties GetDomainControlProperties GetControlCurrentValue "
     "GetControlPendingValue SetControlUserValue GetControlState GetVFPointValues SetVFPointValues"},
    {"zesGetPerformanceFactor", "zesPerformanceFactor", "GetProperties GetConfig SetConfig"},
    {"zesGetPower", "zesPower",
     "GetProperties GetEnergyCounter GetLimits SetLimits GetEnergyThreshold SetEnergyThreshold "
     "GetLimitsExt SetLimitsExt GetUsage GetLimitsExt2 SetLimitsExt2"},
    {"zesGetPsu", "zesPsu", "GetProperties GetState"},
    {"zesGetRasExp", "zesRas",
     "GetStateExp ClearStateExp GetSupportedCategoriesExp GetStateExp2 GetConfigExp SetConfigExp"},
    {"zesGetRas", "zesRas", "GetProperties GetConfig SetConfig GetState"},
    {"zesGetScheduler", "zesScheduler",
     "GetProperties GetCurrentMode GetTimeoutModeProperties GetTimesliceModeProperties SetTimeoutMode "
     "SetTimesliceMode SetExclusiveMode SetComputeUnitDebugMode"},
    {"zesGetStandby", "zesStandby", "GetProperties GetMode SetMode"},
    {"zesGetTemperature", "zesTemperature", "GetProperties GetConfig SetConfig GetState"},
    {"zesGetVFManagementExp", "zesVFManagement",
     "GetVFPropertiesExp GetVFMemoryUtilizationExp GetVFEngineUtilizationExp SetVFTelemetryModeExp "
     "SetVFTelemetrySamplingIntervalExp GetVFCapabilitiesExp GetVFMemoryUtilizationExp2 "
     "GetVFEngineUtilizationExp2 GetVFCapabilitiesExp2"},
    {"zetGetCommandListExp", "zetCommandList", "AppendMarkerExp"},
    {"zetGetCommandList", "zetCommandList",
     "AppendMetricStreamerMarker AppendMetricQueryBegin AppendMetricQueryEnd AppendMetricMemoryBarrier"},
    {"zetGetContext", "zetContext", "ActivateMetricGroups"},
    {"zetGetDebug", "zetDebug",
     "Attach Detach ReadEvent AcknowledgeEvent Interrupt Resume ReadMemory WriteMemory "
     "GetRegisterSetProperties ReadRegisters WriteRegisters GetThreadRegisterSetProperties"},
    {"zetGetDeviceExp", "zetDevice",
     "GetConcurrentMetricGroupsExp CreateMetricGroupsFromMetricsExp EnableMetricsExp DisableMetricsExp"},
    {"zetGetDevice", "zetDevice", "GetDebugProperties"},
    {"zetGetKernel", "zetKernel", "GetProfileInfo"},
    {"zetGetMetricDecoderExp", "zetMetricDecoder", "CreateExp DestroyExp GetDecodableMetricsExp"},
    {"zetGetMetricExp", "zetMetric", "CreateFromProgrammableExp DestroyExp CreateFromProgrammableExp2"},
    {"zetGetMetricGroupExp", "zetMetricGroup",
     "CalculateMultipleMetricValuesExp GetGlobalTimestampsExp GetExportDataExp "
     "CalculateMetricExportDataExp CreateExp AddMetricExp RemoveMetricExp CloseExp DestroyExp"},
    {"zetGetMetricGroup", "zetMetricGroup", "Get GetProperties CalculateMetricValues"},
    {"zetGetMetric", "zetMetric", "Get GetProperties"},
    {"zetGetMetricProgrammableExp", "zetMetricProgrammable",
     "GetExp GetPropertiesExp GetParamInfoExp GetParamValueInfoExp"},
    {"zetGetMetricQueryPool", "zetMetricQueryPool", "Create Destroy"},
    {"zetGetMetricQuery", "zetMetricQuery", "Create Destroy Reset GetData"},
    {"zetGetMetricStreamer", "zetMetricStreamer", "Open Close ReadData"},
    {"zetGetMetricTracerExp", "zetMetricTracer",
     "CreateExp DestroyExp EnableExp DisableExp ReadDataExp DecodeExp"},
    {"zetGetModule", "zetModule", "GetDebugInfo"},
    {"zetGetTracerExp", "zetTracer", "ExpCreate ExpDestroy ExpSetPrologues ExpSetEpilogues ExpSetEnabled"},
};

#endif
