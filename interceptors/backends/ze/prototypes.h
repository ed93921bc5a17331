/* The Level Zero functions to wrap: those of the headers, and those of API 1.18 that the headers of API 1.4
 * lack. Where a type is newer too, one that is passed in the same way stands in for it. */
#ifndef ZE_PROTOTYPES_H
#define ZE_PROTOTYPES_H

#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>
#include <stdbool.h>

#define LIST ze_command_list_handle_t hCommandList
#define SIGNAL_AND_WAITS \
    ze_event_handle_t hSignalEvent, uint32_t numWaitEvents, ze_event_handle_t *phWaitEvents

struct group_size {
    uint32_t groupSizeX, groupSizeY, groupSizeZ;
};

#define ZE_RESULT_EXP_RTAS_BUILD_RETRY 0x7ff00005
#define ZE_RESULT_EXP_RTAS_BUILD_DEFERRED 0x7ff00006
#define ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE 0x7800001c
#define ZE_RESULT_EXT_RTAS_BUILD_RETRY 0x7800001d
#define ZE_RESULT_EXT_RTAS_BUILD_DEFERRED 0x7800001e
#define ZE_RESULT_ERROR_ADDRESS_NOT_FOUND 0x78000021
#define ZE_RESULT_QUERY_TRUE 0x78000022
#define ZE_RESULT_QUERY_FALSE 0x78000023

/* The core API */

ze_result_t missing_zeCommandListAppendGraphExt(LIST, void *hGraph, const void *pNext, SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListAppendHostFunction(LIST, void *pfnHostFunction, void *pUserData,
                                                    const void *pNext, SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListAppendLaunchKernelWithArguments(LIST, ze_kernel_handle_t hKernel,
                                                                 ze_group_count_t groupCounts,
                                                                 struct group_size groupSizes,
                                                                 void **pArguments, const void *pNext,
                                                                 SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListAppendLaunchKernelWithParameters(LIST, ze_kernel_handle_t hKernel,
                                                                  const ze_group_count_t *pGroupCounts,
                                                                  const void *pNext, SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListAppendMemoryCopyWithParameters(LIST, void *dstptr, const void *srcptr,
                                                                size_t size, const void *pNext,
                                                                SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListAppendMemoryFillWithParameters(LIST, void *ptr, const void *pattern,
                                                                size_t pattern_size, size_t size,
                                                                const void *pNext, SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListAppendSignalEventWithParameters(LIST, const void *pNext,
                                                                 ze_event_handle_t hEvent);
ze_result_t missing_zeCommandListAppendSignalExternalSemaphoreExt(LIST, uint32_t numSemaphores,
                                                                  void **phSemaphores, void *signalParams,
                                                                  SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListAppendWaitExternalSemaphoreExt(LIST, uint32_t numSemaphores,
                                                                void **phSemaphores, void *waitParams,
                                                                SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListAppendWaitOnEventsWithParameters(LIST, const void *pNext, uint32_t numEvents,
                                                                  ze_event_handle_t *phEvents);
ze_result_t missing_zeCommandListBeginCaptureIntoGraphExt(LIST, void *hGraph, const void *pNext);
ze_result_t missing_zeCommandListBeginGraphCaptureExt(LIST, const void *pNext);
ze_result_t missing_zeCommandListCreateCloneExp(LIST, ze_command_list_handle_t *phClonedCommandList);
ze_result_t missing_zeCommandListEndGraphCaptureExt(LIST, const void *pNext, void **phGraph);
ze_result_t missing_zeCommandListGetContextHandle(LIST, ze_context_handle_t *phContext);
ze_result_t missing_zeCommandListGetDeviceHandle(LIST, ze_device_handle_t *phDevice);
ze_result_t missing_zeCommandListGetFlags(LIST, ze_command_list_flags_t *pFlags);
ze_result_t missing_zeCommandListGetGraphExt(LIST, void **phGraph);
ze_result_t missing_zeCommandListGetNextCommandIdExp(LIST, const void *desc, uint64_t *pCommandId);
ze_result_t missing_zeCommandListGetNextCommandIdWithKernelsExp(LIST, const void *desc, uint32_t numKernels,
                                                                ze_kernel_handle_t *phKernels,
                                                                uint64_t *pCommandId);
ze_result_t missing_zeCommandListGetOrdinal(LIST, uint32_t *pOrdinal);
ze_result_t missing_zeCommandListHostSynchronize(LIST, uint64_t timeout);
ze_result_t missing_zeCommandListImmediateAppendCommandListsExp(
    ze_command_list_handle_t hCommandListImmediate, uint32_t numCommandLists,
    ze_command_list_handle_t *phCommandLists, SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListImmediateAppendCommandListsWithParameters(
    ze_command_list_handle_t hCommandListImmediate, uint32_t numCommandLists,
    ze_command_list_handle_t *phCommandLists, const void *pNext, SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListImmediateGetFlags(LIST, ze_command_queue_flags_t *pFlags);
ze_result_t missing_zeCommandListImmediateGetIndex(ze_command_list_handle_t hCommandListImmediate,
                                                   uint32_t *pIndex);
ze_result_t missing_zeCommandListImmediateGetMode(LIST, ze_command_queue_mode_t *pMode);
ze_result_t missing_zeCommandListImmediateGetPriority(LIST, ze_command_queue_priority_t *pPriority);
ze_result_t missing_zeCommandListIsGraphCaptureEnabledExt(ze_command_list_handle_t hCommandList);
ze_result_t missing_zeCommandListIsImmediate(LIST, ze_bool_t *pIsImmediate);
ze_result_t missing_zeCommandListIsMutableExp(LIST, ze_bool_t *pIsMutable);
ze_result_t missing_zeCommandListUpdateMutableCommandKernelsExp(LIST, uint32_t numKernels,
                                                                uint64_t *pCommandId,
                                                                ze_kernel_handle_t *phKernels);
ze_result_t missing_zeCommandListUpdateMutableCommandSignalEventExp(LIST, uint64_t commandId,
                                                                    ze_event_handle_t hSignalEvent);
ze_result_t missing_zeCommandListUpdateMutableCommandWaitEventsExp(LIST, uint64_t commandId,
                                                                   uint32_t numWaitEvents,
                                                                   ze_event_handle_t *phWaitEvents);
ze_result_t missing_zeCommandListUpdateMutableCommandsExp(LIST, const void *desc);
ze_result_t missing_zeCommandQueueGetFlags(ze_command_queue_handle_t hCmdQueue,
                                           ze_command_queue_flags_t *pFlags);
ze_result_t missing_zeCommandQueueGetIndex(ze_command_queue_handle_t hCommandQueue, uint32_t *pIndex);
ze_result_t missing_zeCommandQueueGetMode(ze_command_queue_handle_t hCmdQueue,
                                          ze_command_queue_mode_t *pMode);
ze_result_t missing_zeCommandQueueGetOrdinal(ze_command_queue_handle_t hCommandQueue, uint32_t *pOrdinal);
ze_result_t missing_zeCommandQueueGetPriority(ze_command_queue_handle_t hCmdQueue,
                                              ze_command_queue_priority_t *pPriority);
ze_result_t missing_zeCommandQueueSetPriorityExt(ze_command_queue_handle_t hCommandQueue,
                                                 ze_command_queue_priority_t priority);
ze_result_t missing_zeDeviceGetAggregatedCopyOffloadIncrementValue(ze_device_handle_t hDevice,
                                                                   uint32_t *incrementValue);
ze_result_t missing_zeDeviceGetCompilerInfo(ze_device_handle_t hDevice, uint32_t paramName, const void *pNext,
                                            size_t *pSize, void *pData);
ze_result_t missing_zeDeviceGetCounterBasedEventMaxValue(ze_device_handle_t hDevice, uint64_t *maxValue);
ze_result_t missing_zeDeviceGetRootDevice(ze_device_handle_t hDevice, ze_device_handle_t *phRootDevice);
ze_result_t missing_zeDeviceGetRuntimeRequirements(ze_device_handle_t hDevice, const void *pObjDesc,
                                                   size_t *pSize, char *pRequirements);
ze_result_t missing_zeDeviceGetRuntimeRequirementsKey(ze_device_handle_t hDevice, const char **pKey);
ze_result_t missing_zeDeviceGetVectorWidthPropertiesExt(ze_device_handle_t hDevice, uint32_t *pCount,
                                                        void *pVectorWidthProperties);
ze_result_t missing_zeDeviceImportExternalSemaphoreExt(ze_device_handle_t hDevice, const void *desc,
                                                       void **phSemaphore);
ze_result_t missing_zeDeviceReleaseExternalSemaphoreExt(void *hSemaphore);
ze_result_t missing_zeDeviceSynchronize(ze_device_handle_t hDevice);
ze_result_t missing_zeDeviceValidateRuntimeRequirements(ze_device_handle_t hDevice, const char *pRequirements,
                                                        void *pOut);
ze_result_t missing_zeDriverGetLastErrorDescription(ze_driver_handle_t hDriver, const char **ppString);
ze_result_t missing_zeDriverRTASFormatCompatibilityCheckExp(ze_driver_handle_t hDriver, uint32_t rtasFormatA,
                                                            uint32_t rtasFormatB);
ze_result_t missing_zeDriverRTASFormatCompatibilityCheckExt(ze_driver_handle_t hDriver, uint32_t rtasFormatA,
                                                            uint32_t rtasFormatB);
ze_result_t missing_zeEventCounterBasedCloseIpcHandle(ze_event_handle_t hEvent);
ze_result_t missing_zeEventCounterBasedCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                              const void *desc, ze_event_handle_t *phEvent);
ze_result_t missing_zeEventCounterBasedGetDeviceAddress(ze_event_handle_t hEvent, uint64_t *completionValue,
                                                        uint64_t *deviceAddress);
ze_result_t missing_zeEventCounterBasedGetIpcHandle(ze_event_handle_t hEvent, ze_ipc_mem_handle_t *phIpc);
ze_result_t missing_zeEventCounterBasedOpenIpcHandle(ze_context_handle_t hContext, ze_ipc_mem_handle_t hIpc,
                                                     ze_event_handle_t *phEvent);
ze_result_t missing_zeEventGetCounterBasedFlags(ze_event_handle_t hEvent, uint32_t *pFlags);
ze_result_t missing_zeEventGetEventPool(ze_event_handle_t hEvent, ze_event_pool_handle_t *phEventPool);
ze_result_t missing_zeEventGetSignalScope(ze_event_handle_t hEvent, ze_event_scope_flags_t *pSignalScope);
ze_result_t missing_zeEventGetWaitScope(ze_event_handle_t hEvent, ze_event_scope_flags_t *pWaitScope);
ze_result_t missing_zeEventPoolGetContextHandle(ze_event_pool_handle_t hEventPool,
                                                ze_context_handle_t *phContext);
ze_result_t missing_zeEventPoolGetFlags(ze_event_pool_handle_t hEventPool, ze_event_pool_flags_t *pFlags);
ze_result_t missing_zeEventPoolPutIpcHandle(ze_context_handle_t hContext, ze_ipc_event_pool_handle_t hIpc);
ze_result_t missing_zeEventQueryKernelTimestampsExt(ze_event_handle_t hEvent, ze_device_handle_t hDevice,
                                                    uint32_t *pCount, void *pResults);
ze_result_t missing_zeExecutableGraphDestroyExt(void *hGraph);
ze_result_t missing_zeExecutableGraphGetSourceGraphExt(void *hGraph, void **phSourceGraph);
ze_result_t missing_zeGraphCreateExt(ze_context_handle_t hContext, const void *pNext, void **phGraph);
ze_result_t missing_zeGraphDestroyExt(void *hGraph);
ze_result_t missing_zeGraphDumpContentsExt(void *hGraph, const char *filePath, const void *pNext);
ze_result_t missing_zeGraphGetIdExt(void *hGraph, uint64_t *pGraphId);
ze_result_t missing_zeGraphGetPrimaryCommandListExt(void *hGraph, ze_command_list_handle_t *phCommandList);
ze_result_t missing_zeGraphInstantiateExt(void *hGraph, const void *pNext, void **phExecutableGraph);
ze_result_t missing_zeGraphIsEmptyExt(void *hGraph);
ze_result_t missing_zeGraphPauseCaptureExt(void *hGraph);
ze_result_t missing_zeGraphResumeCaptureExt(void *hGraph);
ze_result_t missing_zeGraphSetDestructionCallbackExt(void *hGraph, void *pfnCallback, void *pUserData,
                                                     const void *pNext);
ze_result_t missing_zeImageGetDeviceOffsetExp(ze_image_handle_t hImage, uint64_t *pDeviceOffset);
ze_result_t missing_zeImageViewCreateExt(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                         const ze_image_desc_t *desc, ze_image_handle_t hImage,
                                         ze_image_handle_t *phImageView);
ze_result_t missing_zeInitDrivers(uint32_t *pCount, ze_driver_handle_t *phDrivers, void *desc);
ze_result_t missing_zeKernelGetAllocationPropertiesExp(ze_kernel_handle_t hKernel, uint32_t *pCount,
                                                       void *pAllocationProperties);
ze_result_t missing_zeKernelGetBinaryExp(ze_kernel_handle_t hKernel, size_t *pSize, uint8_t *pKernelBinary);
ze_result_t missing_zeKernelGetModuleHandle(ze_kernel_handle_t hKernel, ze_module_handle_t *phModule);
ze_result_t missing_zeMemGetAtomicAccessAttributeExp(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                                     const void *ptr, size_t size, uint32_t *pAttr);
ze_result_t missing_zeMemGetFileDescriptorFromIpcHandleExp(ze_context_handle_t hContext,
                                                           ze_ipc_mem_handle_t ipcHandle, uint64_t *pHandle);
ze_result_t missing_zeMemGetIpcHandleFromFileDescriptorExp(ze_context_handle_t hContext, uint64_t handle,
                                                           ze_ipc_mem_handle_t *pIpcHandle);
ze_result_t missing_zeMemGetIpcHandleWithProperties(ze_context_handle_t hContext, const void *ptr,
                                                    void *pNext, ze_ipc_mem_handle_t *pIpcHandle);
ze_result_t missing_zeMemGetPitchFor2dImage(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                            size_t imageWidth, size_t imageHeight,
                                            unsigned int elementSizeInBytes, size_t *rowPitch);
ze_result_t missing_zeMemPutIpcHandle(ze_context_handle_t hContext, ze_ipc_mem_handle_t handle);
ze_result_t missing_zeMemSetAtomicAccessAttributeExp(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                                     const void *ptr, size_t size, uint32_t attr);
ze_result_t missing_zeModuleGetDeviceHandle(ze_module_handle_t hModule, ze_device_handle_t *phDevice);
ze_result_t missing_zePhysicalMemGetProperties(ze_context_handle_t hContext,
                                               ze_physical_mem_handle_t hPhysicalMem, void *pMemProperties);
ze_result_t missing_zeRTASBuilderBuildExp(void *hBuilder, const void *pBuildOpDescriptor,
                                          void *pScratchBuffer, size_t scratchBufferSizeBytes,
                                          void *pRtasBuffer, size_t rtasBufferSizeBytes,
                                          void *hParallelOperation, void *pBuildUserPtr, void *pBounds,
                                          size_t *pRtasBufferSizeBytes);
ze_result_t missing_zeRTASBuilderBuildExt(void *hBuilder, const void *pBuildOpDescriptor,
                                          void *pScratchBuffer, size_t scratchBufferSizeBytes,
                                          void *pRtasBuffer, size_t rtasBufferSizeBytes,
                                          void *hParallelOperation, void *pBuildUserPtr, void *pBounds,
                                          size_t *pRtasBufferSizeBytes);
ze_result_t missing_zeRTASBuilderCommandListAppendCopyExt(LIST, void *dstptr, const void *srcptr, size_t size,
                                                          SIGNAL_AND_WAITS);
ze_result_t missing_zeRTASBuilderCreateExp(ze_driver_handle_t hDriver, const void *pDescriptor,
                                           void **phBuilder);
ze_result_t missing_zeRTASBuilderCreateExt(ze_driver_handle_t hDriver, const void *pDescriptor,
                                           void **phBuilder);
ze_result_t missing_zeRTASBuilderDestroyExp(void *hBuilder);
ze_result_t missing_zeRTASBuilderDestroyExt(void *hBuilder);
ze_result_t missing_zeRTASBuilderGetBuildPropertiesExp(void *hBuilder, const void *pBuildOpDescriptor,
                                                       void *pProperties);
ze_result_t missing_zeRTASBuilderGetBuildPropertiesExt(void *hBuilder, const void *pBuildOpDescriptor,
                                                       void *pProperties);
ze_result_t missing_zeRTASParallelOperationCreateExp(ze_driver_handle_t hDriver, void **phParallelOperation);
ze_result_t missing_zeRTASParallelOperationCreateExt(ze_driver_handle_t hDriver, void **phParallelOperation);
ze_result_t missing_zeRTASParallelOperationDestroyExp(void *hParallelOperation);
ze_result_t missing_zeRTASParallelOperationDestroyExt(void *hParallelOperation);
ze_result_t missing_zeRTASParallelOperationGetPropertiesExp(void *hParallelOperation, void *pProperties);
ze_result_t missing_zeRTASParallelOperationGetPropertiesExt(void *hParallelOperation, void *pProperties);
ze_result_t missing_zeRTASParallelOperationJoinExp(void *hParallelOperation);
ze_result_t missing_zeRTASParallelOperationJoinExt(void *hParallelOperation);
ze_context_handle_t missing_zeDriverGetDefaultContext(ze_driver_handle_t hDriver);

/* The runtime API */

ze_context_handle_t missing_zerGetDefaultContext(void);
ze_result_t missing_zerGetLastErrorDescription(const char **ppString);
uint32_t missing_zerTranslateDeviceHandleToIdentifier(ze_device_handle_t hDevice);
ze_device_handle_t missing_zerTranslateIdentifierToDeviceHandle(uint32_t identifier);

/* System management */

ze_result_t missing_zesDeviceEnumActiveVFExp(zes_device_handle_t hDevice, uint32_t *pCount,
                                             void **phVFhandle);
ze_result_t missing_zesDeviceEnumEnabledVFExp(zes_device_handle_t hDevice, uint32_t *pCount,
                                              void **phVFhandle);
ze_result_t missing_zesDeviceEnumOverclockDomains(zes_device_handle_t hDevice, uint32_t *pCount,
                                                  void **phDomainHandle);
ze_result_t missing_zesDeviceGet(zes_driver_handle_t hDriver, uint32_t *pCount,
                                 zes_device_handle_t *phDevices);
ze_result_t missing_zesDeviceGetHealthStatusExt(zes_device_handle_t hDevice, uint32_t *pHealth);
ze_result_t missing_zesDeviceGetOverclockControls(zes_device_handle_t hDevice, uint32_t domainType,
                                                  uint32_t *pAvailableControls);
ze_result_t missing_zesDeviceGetOverclockDomains(zes_device_handle_t hDevice, uint32_t *pOverclockDomains);
ze_result_t missing_zesDeviceGetSubDevicePropertiesExp(zes_device_handle_t hDevice, uint32_t *pCount,
                                                       void *pSubdeviceProps);
ze_result_t missing_zesDevicePciLinkSpeedUpdateExt(zes_device_handle_t hDevice, ze_bool_t shouldDowngrade,
                                                   zes_device_action_t *pendingAction);
ze_result_t missing_zesDeviceReadOverclockState(zes_device_handle_t hDevice, uint32_t *pOverclockMode,
                                                ze_bool_t *pWaiverSetting, ze_bool_t *pOverclockState,
                                                uint32_t *pPendingAction, ze_bool_t *pPendingReset);
ze_result_t missing_zesDeviceResetExt(zes_device_handle_t hDevice, void *pProperties);
ze_result_t missing_zesDeviceResetOverclockSettings(zes_device_handle_t hDevice, ze_bool_t onShippedState);
ze_result_t missing_zesDeviceSetHealthStatusExt(zes_device_handle_t hDevice, uint32_t health);
ze_result_t missing_zesDeviceSetOverclockWaiver(zes_device_handle_t hDevice);
ze_result_t missing_zesDriverGet(uint32_t *pCount, zes_driver_handle_t *phDrivers);
ze_result_t missing_zesDriverGetDeviceByUuidExp(zes_driver_handle_t hDriver, ze_driver_uuid_t uuid,
                                                zes_device_handle_t *phDevice, ze_bool_t *onSubdevice,
                                                uint32_t *subdeviceId);
ze_result_t missing_zesDriverGetExtensionFunctionAddress(zes_driver_handle_t hDriver, const char *name,
                                                         void **ppFunctionAddress);
ze_result_t missing_zesDriverGetExtensionProperties(zes_driver_handle_t hDriver, uint32_t *pCount,
                                                    void *pExtensionProperties);
ze_result_t missing_zesEngineGetActivityExt(zes_engine_handle_t hEngine, uint32_t *pCount,
                                            zes_engine_stats_t *pStats);
ze_result_t missing_zesFabricPortGetFabricErrorCounters(zes_fabric_port_handle_t hPort, void *pErrors);
ze_result_t missing_zesFabricPortGetMultiPortThroughput(zes_device_handle_t hDevice, uint32_t numPorts,
                                                        zes_fabric_port_handle_t *phPort,
                                                        zes_fabric_port_throughput_t **pThroughput);
ze_result_t missing_zesFirmwareGetConsoleLogs(zes_firmware_handle_t hFirmware, size_t *pSize,
                                              char *pFirmwareLog);
ze_result_t missing_zesFirmwareGetFlashProgress(zes_firmware_handle_t hFirmware,
                                                uint32_t *pCompletionPercent);
ze_result_t missing_zesFirmwareGetSecurityVersionExp(zes_firmware_handle_t hFirmware, char *pVersion);
ze_result_t missing_zesFirmwareSetSecurityVersionExp(zes_firmware_handle_t hFirmware);
ze_result_t missing_zesInit(uint32_t flags);
ze_result_t missing_zesOverclockGetControlCurrentValue(void *hDomainHandle, uint32_t DomainControl,
                                                       double *pValue);
ze_result_t missing_zesOverclockGetControlPendingValue(void *hDomainHandle, uint32_t DomainControl,
                                                       double *pValue);
ze_result_t missing_zesOverclockGetControlState(void *hDomainHandle, uint32_t DomainControl,
                                                uint32_t *pControlState, uint32_t *pPendingAction);
ze_result_t missing_zesOverclockGetDomainControlProperties(void *hDomainHandle, uint32_t DomainControl,
                                                           void *pControlProperties);
ze_result_t missing_zesOverclockGetDomainProperties(void *hDomainHandle, void *pDomainProperties);
ze_result_t missing_zesOverclockGetDomainVFProperties(void *hDomainHandle, void *pVFProperties);
ze_result_t missing_zesOverclockGetVFPointValues(void *hDomainHandle, uint32_t VFType, uint32_t VFArrayType,
                                                 uint32_t PointIndex, uint32_t *PointValue);
ze_result_t missing_zesOverclockSetControlUserValue(void *hDomainHandle, uint32_t DomainControl,
                                                    double pValue, uint32_t *pPendingAction);
ze_result_t missing_zesOverclockSetVFPointValues(void *hDomainHandle, uint32_t VFType, uint32_t PointIndex,
                                                 uint32_t PointValue);
ze_result_t missing_zesPowerGetLimitsExt2(zes_pwr_handle_t hPower, uint32_t *pLimit);
ze_result_t missing_zesPowerGetUsage(zes_pwr_handle_t hPower, uint32_t *pInstantPower,
                                     uint32_t *pAveragePower);
ze_result_t missing_zesPowerSetLimitsExt2(zes_pwr_handle_t hPower, uint32_t limit);
ze_result_t missing_zesRasClearStateExp(zes_ras_handle_t hRas, uint32_t category);
ze_result_t missing_zesRasGetConfigExp(zes_ras_handle_t hRas, uint32_t count, void *pConfig);
ze_result_t missing_zesRasGetStateExp(zes_ras_handle_t hRas, uint32_t *pCount, void *pState);
ze_result_t missing_zesRasGetStateExp2(zes_ras_handle_t hRas, uint32_t count, const uint32_t *pCategories,
                                       void *pState);
ze_result_t missing_zesRasGetSupportedCategoriesExp(zes_ras_handle_t hRas, uint32_t *pCount,
                                                    uint32_t *pCategories);
ze_result_t missing_zesRasSetConfigExp(zes_ras_handle_t hRas, uint32_t count, const void *pConfig);
ze_result_t missing_zesVFManagementGetVFCapabilitiesExp(void *hVFhandle, void *pCapability);
ze_result_t missing_zesVFManagementGetVFCapabilitiesExp2(void *hVFhandle, void *pCapability);
ze_result_t missing_zesVFManagementGetVFEngineUtilizationExp(void *hVFhandle, uint32_t *pCount,
                                                             void *pEngineUtil);
ze_result_t missing_zesVFManagementGetVFEngineUtilizationExp2(void *hVFhandle, uint32_t *pCount,
                                                              void *pEngineUtil);
ze_result_t missing_zesVFManagementGetVFMemoryUtilizationExp(void *hVFhandle, uint32_t *pCount,
                                                             void *pMemUtil);
ze_result_t missing_zesVFManagementGetVFMemoryUtilizationExp2(void *hVFhandle, uint32_t *pCount,
                                                              void *pMemUtil);
ze_result_t missing_zesVFManagementGetVFPropertiesExp(void *hVFhandle, void *pProperties);
ze_result_t missing_zesVFManagementSetVFTelemetryModeExp(void *hVFhandle, uint32_t flags, ze_bool_t enable);
ze_result_t missing_zesVFManagementSetVFTelemetrySamplingIntervalExp(void *hVFhandle, uint32_t flag,
                                                                     uint64_t samplingInterval);

/* Tools */

ze_result_t missing_zetCommandListAppendMarkerExp(zet_command_list_handle_t hCommandList,
                                                  zet_metric_group_handle_t hMetricGroup, uint32_t value);
ze_result_t
missing_zetDebugGetThreadRegisterSetProperties(zet_debug_session_handle_t hDebug, ze_device_thread_t thread,
                                               uint32_t *pCount,
                                               zet_debug_regset_properties_t *pRegisterSetProperties);
ze_result_t missing_zetDeviceCreateMetricGroupsFromMetricsExp(
    zet_device_handle_t hDevice, uint32_t metricCount, zet_metric_handle_t *phMetrics,
    const char *pMetricGroupNamePrefix, const char *pDescription, uint32_t *pMetricGroupCount,
    zet_metric_group_handle_t *phMetricGroup);
ze_result_t missing_zetDeviceDisableMetricsExp(zet_device_handle_t hDevice);
ze_result_t missing_zetDeviceEnableMetricsExp(zet_device_handle_t hDevice);
ze_result_t missing_zetDeviceGetConcurrentMetricGroupsExp(zet_device_handle_t hDevice,
                                                          uint32_t metricGroupCount,
                                                          zet_metric_group_handle_t *phMetricGroups,
                                                          uint32_t *pMetricGroupsCountPerConcurrentGroup,
                                                          uint32_t *pConcurrentGroupCount);
ze_result_t missing_zetMetricCreateFromProgrammableExp(void *hMetricProgrammable, void *pParameterValues,
                                                       uint32_t parameterCount, const char *pName,
                                                       const char *pDescription, uint32_t *pMetricHandleCount,
                                                       zet_metric_handle_t *phMetricHandles);
ze_result_t missing_zetMetricCreateFromProgrammableExp2(void *hMetricProgrammable, uint32_t parameterCount,
                                                        void *pParameterValues, const char *pName,
                                                        const char *pDescription,
                                                        uint32_t *pMetricHandleCount,
                                                        zet_metric_handle_t *phMetricHandles);
ze_result_t missing_zetMetricDecoderCreateExp(void *hMetricTracer, void **phMetricDecoder);
ze_result_t missing_zetMetricDecoderDestroyExp(void *phMetricDecoder);
ze_result_t missing_zetMetricDecoderGetDecodableMetricsExp(void *hMetricDecoder, uint32_t *pCount,
                                                           zet_metric_handle_t *phMetrics);
ze_result_t missing_zetMetricDestroyExp(zet_metric_handle_t hMetric);
ze_result_t missing_zetMetricGroupAddMetricExp(zet_metric_group_handle_t hMetricGroup,
                                               zet_metric_handle_t hMetric, size_t *pErrorStringSize,
                                               char *pErrorString);
ze_result_t missing_zetMetricGroupCalculateMetricExportDataExp(
    ze_driver_handle_t hDriver, zet_metric_group_calculation_type_t type, size_t exportDataSize,
    const uint8_t *pExportData, void *pCalculateDescriptor, uint32_t *pSetCount,
    uint32_t *pTotalMetricValueCount, uint32_t *pMetricCounts, zet_typed_value_t *pMetricValues);
ze_result_t missing_zetMetricGroupCloseExp(zet_metric_group_handle_t hMetricGroup);
ze_result_t missing_zetMetricGroupCreateExp(zet_device_handle_t hDevice, const char *pName,
                                            const char *pDescription,
                                            zet_metric_group_sampling_type_flags_t samplingType,
                                            zet_metric_group_handle_t *phMetricGroup);
ze_result_t missing_zetMetricGroupDestroyExp(zet_metric_group_handle_t hMetricGroup);
ze_result_t missing_zetMetricGroupGetExportDataExp(zet_metric_group_handle_t hMetricGroup,
                                                   const uint8_t *pRawData, size_t rawDataSize,
                                                   size_t *pExportDataSize, uint8_t *pExportData);
ze_result_t missing_zetMetricGroupGetGlobalTimestampsExp(zet_metric_group_handle_t hMetricGroup,
                                                         ze_bool_t synchronizedWithHost,
                                                         uint64_t *globalTimestamp,
                                                         uint64_t *metricTimestamp);
ze_result_t missing_zetMetricGroupRemoveMetricExp(zet_metric_group_handle_t hMetricGroup,
                                                  zet_metric_handle_t hMetric);
ze_result_t missing_zetMetricProgrammableGetExp(zet_device_handle_t hDevice, uint32_t *pCount,
                                                void **phMetricProgrammables);
ze_result_t missing_zetMetricProgrammableGetParamInfoExp(void *hMetricProgrammable, uint32_t *pParameterCount,
                                                         void *pParameterInfo);
ze_result_t missing_zetMetricProgrammableGetParamValueInfoExp(void *hMetricProgrammable,
                                                              uint32_t parameterOrdinal,
                                                              uint32_t *pValueInfoCount, void *pValueInfo);
ze_result_t missing_zetMetricProgrammableGetPropertiesExp(void *hMetricProgrammable, void *pProperties);
ze_result_t missing_zetMetricTracerCreateExp(zet_context_handle_t hContext, zet_device_handle_t hDevice,
                                             uint32_t metricGroupCount,
                                             zet_metric_group_handle_t *phMetricGroups, void *desc,
                                             ze_event_handle_t hNotificationEvent, void **phMetricTracer);
ze_result_t missing_zetMetricTracerDecodeExp(void *phMetricDecoder, size_t *pRawDataSize, uint8_t *pRawData,
                                             uint32_t metricsCount, zet_metric_handle_t *phMetrics,
                                             uint32_t *pSetCount, uint32_t *pMetricEntriesCountPerSet,
                                             uint32_t *pMetricEntriesCount, void *pMetricEntries);
ze_result_t missing_zetMetricTracerDestroyExp(void *hMetricTracer);
ze_result_t missing_zetMetricTracerDisableExp(void *hMetricTracer, ze_bool_t synchronous);
ze_result_t missing_zetMetricTracerEnableExp(void *hMetricTracer, ze_bool_t synchronous);
ze_result_t missing_zetMetricTracerReadDataExp(void *hMetricTracer, size_t *pRawDataSize, uint8_t *pRawData);

/* Dispatch tables */

#define TABLE(name) ze_result_t missing_##name##ProcAddrTable(ze_api_version_t version, void *pDdiTable)
TABLE(zeGetCommandListExp);
TABLE(zeGetDriverExp);
TABLE(zeGetExecutableGraph);
TABLE(zeGetGraph);
TABLE(zeGetMemExp);
TABLE(zeGetRTASBuilderExp);
TABLE(zeGetRTASBuilder);
TABLE(zeGetRTASParallelOperationExp);
TABLE(zeGetRTASParallelOperation);
TABLE(zerGetGlobal);
TABLE(zesGetDeviceExp);
TABLE(zesGetDriverExp);
TABLE(zesGetFirmwareExp);
TABLE(zesGetGlobal);
TABLE(zesGetOverclock);
TABLE(zesGetRasExp);
TABLE(zesGetVFManagementExp);
TABLE(zetGetCommandListExp);
TABLE(zetGetDeviceExp);
TABLE(zetGetMetricDecoderExp);
TABLE(zetGetMetricExp);
TABLE(zetGetMetricProgrammableExp);
TABLE(zetGetMetricTracerExp);
TABLE(zelGetTracerApi);

/* Extensions of Intel's driver, which the loader does not know */

ze_result_t missing_zeCommandListAppendGraphExp(LIST, void *hGraph, void *pNext, SIGNAL_AND_WAITS);
ze_result_t missing_zeCommandListBeginCaptureIntoGraphExp(LIST, void *hGraph, void *pNext);
ze_result_t missing_zeCommandListBeginGraphCaptureExp(LIST, void *pNext);
ze_result_t missing_zeCommandListEndGraphCaptureExp(LIST, void **phGraph, void *pNext);
ze_result_t missing_zeCommandListGetGraphExp(LIST, void **phGraph);
ze_result_t missing_zeCommandListInstantiateGraphExp(void *hGraph, void **phExecutableGraph, void *pNext);
ze_result_t missing_zeCommandListIsGraphCaptureEnabledExp(ze_command_list_handle_t hCommandList);
ze_result_t missing_zeDeviceGetPriorityLevels(ze_device_handle_t hDevice, int32_t *lowestPriority,
                                              int32_t *highestPriority);
ze_result_t missing_zeExecutableGraphDestroyExp(void *hGraph);
ze_result_t missing_zeGraphCreateExp(ze_context_handle_t hContext, void **phGraph, void *pNext);
ze_result_t missing_zeGraphDestroyExp(void *hGraph);
ze_result_t missing_zeGraphDumpContentsExp(void *hGraph, const char *filePath, void *pNext);
ze_result_t missing_zeGraphIsEmptyExp(void *hGraph);
ze_result_t missing_zeGraphSetDestructionCallbackExp(void *hGraph, void *pfnCallback, void *pUserData,
                                                     void *pNext);
ze_result_t missing_zeIntelGetDriverVersionString(ze_driver_handle_t hDriver, char *pDriverVersion,
                                                  size_t *pVersionSize);
ze_result_t missing_zeIntelKernelGetBinaryExp(ze_kernel_handle_t hKernel, size_t *pSize, char *pKernelBinary);
ze_result_t missing_zeIntelMemMapDeviceMemToHost(ze_context_handle_t hContext, const void *ptr, void **pptr,
                                                 void *pNext);
ze_result_t missing_zeKernelGetModuleHandleExt(ze_kernel_handle_t hKernel, ze_module_handle_t *phModule);
ze_result_t missing_zeModuleGetDeviceHandleExt(ze_module_handle_t hModule, ze_device_handle_t *phDevice);
ze_result_t missing_zexCommandListAppendCustomOperation(LIST, const void *pNext, SIGNAL_AND_WAITS);
ze_result_t missing_zexCommandListAppendMemoryCopyWithParameters(LIST, void *dstptr, const void *srcptr,
                                                                 size_t size, const void *pNext,
                                                                 uint32_t numWaitEvents,
                                                                 ze_event_handle_t *phWaitEvents,
                                                                 ze_event_handle_t hSignalEvent);
ze_result_t missing_zexCommandListAppendMemoryFillWithParameters(LIST, void *ptr, const void *pattern,
                                                                 size_t patternSize, size_t size,
                                                                 const void *pNext, SIGNAL_AND_WAITS);
ze_result_t missing_zexCommandListAppendWaitOnMemory(LIST, void *desc, void *ptr, uint32_t data,
                                                     ze_event_handle_t hSignalEvent);
ze_result_t missing_zexCommandListAppendWaitOnMemory64(LIST, void *desc, void *ptr, uint64_t data,
                                                       ze_event_handle_t hSignalEvent);
ze_result_t missing_zexCommandListAppendWriteToMemory(LIST, void *desc, void *ptr, uint64_t data);
ze_result_t missing_zexCommandListSetCleanupCallback(LIST, void *pfnCallback, void *pUserData,
                                                     const void *pNext);
ze_result_t missing_zexCommandListVerifyMemory(LIST, const void *allocationPtr, const void *expectedData,
                                               size_t sizeOfComparison, uint32_t comparisonMode);
ze_result_t missing_zexCounterBasedEventCloseIpcHandle(ze_event_handle_t hEvent);
ze_result_t missing_zexCounterBasedEventCreate(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                               uint64_t *deviceAddress, uint64_t *hostAddress,
                                               uint64_t completionValue, const ze_event_desc_t *desc,
                                               ze_event_handle_t *phEvent);
ze_result_t missing_zexCounterBasedEventCreate2(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                                const void *desc, ze_event_handle_t *phEvent);
ze_result_t missing_zexCounterBasedEventGetIpcHandle(ze_event_handle_t hEvent, ze_ipc_mem_handle_t *phIpc);
ze_result_t missing_zexCounterBasedEventOpenIpcHandle(ze_context_handle_t hContext, ze_ipc_mem_handle_t hIpc,
                                                      ze_event_handle_t *phEvent);
ze_result_t missing_zexDeviceGetAggregatedCopyOffloadIncrementValue(ze_device_handle_t hDevice,
                                                                    uint32_t *incrementValue);
ze_result_t missing_zexDriverGetHostPointerBaseAddress(ze_driver_handle_t hDriver, void *ptr,
                                                       void **baseAddress);
ze_result_t missing_zexDriverImportExternalPointer(ze_driver_handle_t hDriver, void *ptr, size_t size);
ze_result_t missing_zexDriverReleaseImportedPointer(ze_driver_handle_t hDriver, void *ptr);
ze_result_t missing_zexEventGetDeviceAddress(ze_event_handle_t event, uint64_t *completionValue,
                                             uint64_t *address);
ze_result_t missing_zexKernelGetArgumentSize(ze_kernel_handle_t hKernel, uint32_t argIndex,
                                             uint32_t *pArgSize);
ze_result_t missing_zexKernelGetArgumentType(ze_kernel_handle_t hKernel, uint32_t argIndex, uint32_t *pSize,
                                             char *pString);
ze_result_t missing_zexKernelGetBaseAddress(ze_kernel_handle_t hKernel, uint64_t *baseAddress);
ze_result_t missing_zexMemFreeRegisterCallbackExt(ze_context_handle_t hContext, void *hFreeCallbackDesc,
                                                  void *ptr);
ze_result_t missing_zexMemGetIpcHandles(ze_context_handle_t hContext, const void *ptr,
                                        uint32_t *numIpcHandles, ze_ipc_mem_handle_t *pIpcHandles);
ze_result_t missing_zexMemOpenIpcHandles(ze_context_handle_t hContext, ze_device_handle_t hDevice,
                                         uint32_t numIpcHandles, ze_ipc_mem_handle_t *pIpcHandles,
                                         ze_ipc_memory_flags_t flags, void **pptr);

#include "loader_prototypes.h"

#endif
