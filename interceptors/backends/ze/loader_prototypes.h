/* The functions of the loader itself and of its tracing layer. Some are in no header: a program that links
 * the loader's static stub looks them up. */
#ifndef ZE_LOADER_PROTOTYPES_H
#define ZE_LOADER_PROTOTYPES_H

#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>
#include <level_zero/loader/ze_loader.h>

bool missing_zelCheckIsLoaderInTearDown(void);
ze_result_t missing_zelDisableTracingLayer(void);
ze_result_t missing_zelEnableTracingLayer(void);
ze_result_t missing_zelGetLoaderVersion(zel_component_version_t *version);
ze_result_t missing_zelGetTracingLayerState(bool *enabled);
void missing_zelLoaderContextTeardown(void);
ze_result_t missing_zelRegisterTeardownCallback(void *application_callback, void **loader_callback,
                                                uint32_t *index);
void missing_zelSetDelayLoaderContextTeardown(void);
ze_result_t missing_zelSetDriverTeardown(void);

ze_result_t missing_zeLoaderInit(void);
void *missing_zeLoaderGetTracingHandle(void);
/* Older loaders take only the leading parameters. */
ze_result_t missing_zelLoaderDriverCheck(ze_init_flags_t flags, void *desc, void *globalInitStored,
                                         void *sysmanGlobalInitStored, void *requireDdiReinit,
                                         uintptr_t sysmanOnly);
void *missing_zelLoaderGetContext(void);
ze_result_t missing_zelLoaderGetVersion(zel_component_version_t *version);
ze_result_t missing_zelLoaderGetVersionsInternal(size_t *num_elems, zel_component_version_t *versions);
ze_result_t missing_zelLoaderTracingLayerInit(void *zeDdiTable);
ze_result_t missing_zelLoaderTracingLayerRegisterExtensionCallback(void);
ze_result_t missing_zelLoaderTranslateHandleInternal(uint32_t handleType, void *handleIn, void **handleOut);
ze_result_t missing_zelLoaderZerTracingLayerInit(void *zerDdiTable);

ze_result_t missing_zelTracerDriverExtensionRegisterCallback(zel_tracer_handle_t hTracer,
                                                             ze_driver_handle_t hDriver,
                                                             const char *functionName,
                                                             zel_tracer_reg_t callback_type, void *pCallback);

/* The tracing layer has one of these for each function of the core and runtime APIs. */
#define TRACER(name)                                                                   \
    ze_result_t missing_zelTracer##name##RegisterCallback(zel_tracer_handle_t hTracer, \
                                                          zel_tracer_reg_t callback_type, void *pCallback);
/* clang-format off */
TRACER(CommandListAppendGraphExt) TRACER(CommandListAppendHostFunction)
TRACER(CommandListAppendLaunchKernelWithArguments) TRACER(CommandListAppendLaunchKernelWithParameters)
TRACER(CommandListAppendMemoryCopyWithParameters) TRACER(CommandListAppendMemoryFillWithParameters)
TRACER(CommandListAppendSignalEventWithParameters) TRACER(CommandListAppendSignalExternalSemaphoreExt)
TRACER(CommandListAppendWaitExternalSemaphoreExt) TRACER(CommandListAppendWaitOnEventsWithParameters)
TRACER(CommandListBeginCaptureIntoGraphExt) TRACER(CommandListBeginGraphCaptureExt)
TRACER(CommandListCreateCloneExp) TRACER(CommandListEndGraphCaptureExt) TRACER(CommandListGetContextHandle)
TRACER(CommandListGetDeviceHandle) TRACER(CommandListGetFlags) TRACER(CommandListGetGraphExt)
TRACER(CommandListGetNextCommandIdExp) TRACER(CommandListGetNextCommandIdWithKernelsExp)
TRACER(CommandListGetOrdinal) TRACER(CommandListHostSynchronize)
TRACER(CommandListImmediateAppendCommandListsExp) TRACER(CommandListImmediateAppendCommandListsWithParameters)
TRACER(CommandListImmediateGetFlags) TRACER(CommandListImmediateGetIndex) TRACER(CommandListImmediateGetMode)
TRACER(CommandListImmediateGetPriority) TRACER(CommandListIsGraphCaptureEnabledExt)
TRACER(CommandListIsImmediate) TRACER(CommandListIsMutableExp)
TRACER(CommandListUpdateMutableCommandKernelsExp) TRACER(CommandListUpdateMutableCommandSignalEventExp)
TRACER(CommandListUpdateMutableCommandWaitEventsExp) TRACER(CommandListUpdateMutableCommandsExp)
TRACER(CommandQueueGetFlags) TRACER(CommandQueueGetIndex) TRACER(CommandQueueGetMode)
TRACER(CommandQueueGetOrdinal) TRACER(CommandQueueGetPriority) TRACER(CommandQueueSetPriorityExt)
TRACER(DeviceGetAggregatedCopyOffloadIncrementValue) TRACER(DeviceGetCompilerInfo)
TRACER(DeviceGetCounterBasedEventMaxValue) TRACER(DeviceGetRootDevice) TRACER(DeviceGetRuntimeRequirementsKey)
TRACER(DeviceGetRuntimeRequirements) TRACER(DeviceGetVectorWidthPropertiesExt)
TRACER(DeviceImportExternalSemaphoreExt) TRACER(DeviceReleaseExternalSemaphoreExt) TRACER(DeviceSynchronize)
TRACER(DeviceValidateRuntimeRequirements) TRACER(DriverGetDefaultContext)
TRACER(DriverGetLastErrorDescription) TRACER(DriverRTASFormatCompatibilityCheckExp)
TRACER(DriverRTASFormatCompatibilityCheckExt) TRACER(EventCounterBasedCloseIpcHandle)
TRACER(EventCounterBasedCreate) TRACER(EventCounterBasedGetDeviceAddress)
TRACER(EventCounterBasedGetIpcHandle) TRACER(EventCounterBasedOpenIpcHandle) TRACER(EventGetCounterBasedFlags)
TRACER(EventGetEventPool) TRACER(EventGetSignalScope) TRACER(EventGetWaitScope)
TRACER(EventPoolGetContextHandle) TRACER(EventPoolGetFlags) TRACER(EventPoolPutIpcHandle)
TRACER(EventQueryKernelTimestampsExt) TRACER(ExecutableGraphDestroyExt)
TRACER(ExecutableGraphGetSourceGraphExt) TRACER(GetDefaultContext) TRACER(GetLastErrorDescription)
TRACER(GraphCreateExt) TRACER(GraphDestroyExt) TRACER(GraphDumpContentsExt) TRACER(GraphGetIdExt)
TRACER(GraphGetPrimaryCommandListExt) TRACER(GraphInstantiateExt) TRACER(GraphIsEmptyExt)
TRACER(GraphPauseCaptureExt) TRACER(GraphResumeCaptureExt) TRACER(GraphSetDestructionCallbackExt)
TRACER(ImageGetDeviceOffsetExp) TRACER(ImageViewCreateExt) TRACER(InitDrivers)
TRACER(KernelGetAllocationPropertiesExp) TRACER(KernelGetBinaryExp) TRACER(KernelGetModuleHandle)
TRACER(MemGetAtomicAccessAttributeExp) TRACER(MemGetFileDescriptorFromIpcHandleExp)
TRACER(MemGetIpcHandleFromFileDescriptorExp) TRACER(MemGetIpcHandleWithProperties)
TRACER(MemGetPitchFor2dImage) TRACER(MemPutIpcHandle) TRACER(MemSetAtomicAccessAttributeExp)
TRACER(ModuleGetDeviceHandle) TRACER(PhysicalMemGetProperties) TRACER(RTASBuilderBuildExp)
TRACER(RTASBuilderBuildExt) TRACER(RTASBuilderCommandListAppendCopyExt) TRACER(RTASBuilderCreateExp)
TRACER(RTASBuilderCreateExt) TRACER(RTASBuilderDestroyExp) TRACER(RTASBuilderDestroyExt)
TRACER(RTASBuilderGetBuildPropertiesExp) TRACER(RTASBuilderGetBuildPropertiesExt)
TRACER(RTASParallelOperationCreateExp) TRACER(RTASParallelOperationCreateExt)
TRACER(RTASParallelOperationDestroyExp) TRACER(RTASParallelOperationDestroyExt)
TRACER(RTASParallelOperationGetPropertiesExp) TRACER(RTASParallelOperationGetPropertiesExt)
TRACER(RTASParallelOperationJoinExp) TRACER(RTASParallelOperationJoinExt)
TRACER(TranslateDeviceHandleToIdentifier) TRACER(TranslateIdentifierToDeviceHandle)
/* clang-format on */

#endif
